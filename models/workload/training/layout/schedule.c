/* The table of pipeline schedules. */
#include "models/workload/training/layout/schedule.h"

static const fc_pipeline_schedule *const schedules[] = {&fc_schedule_1f1b, &fc_schedule_zero_bubble,
                                                        &fc_schedule_dualpipe};

char *fc_pipeline_schedule_names(void)
{
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(schedules); i++)
        g_string_append_printf(names, "%s%s", i ? " " : "", schedules[i]->name);
    return g_string_free(names, FALSE);
}

const fc_pipeline_schedule *fc_pipeline_schedule_read(fc_diagnostics *diagnostics,
                                                      const fc_value *keys)
{
    g_autofree char *names = fc_pipeline_schedule_names();
    return schedules[fc_read_choice(diagnostics, keys, "schedule", names, 0)];
}

GArray *fc_stage_passes(const fc_parallelism *layout, int stage)
{
    GArray *passes = g_array_new(FALSE, FALSE, sizeof(fc_pass));
    layout->schedule->order(layout, stage, passes);
    return passes;
}
