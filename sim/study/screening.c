/* Estimates the runs of a sweep before any of them starts. */
#include "sim/study/screening.h"

#include <sys/stat.h>

#include "sim/run/refusal.h"

void fc_screening_clear(fc_screening *self)
{
    fc_platform_free(self->platform);
}

/* Reading a long trace can take as long as replaying it, so that is left to the run. */
static bool has_long_input(const fc_point *point)
{
    enum { LONG_BYTES = 1 << 20 };
    const char *key = point->kind->file_set_key;
    if (!key)
        return false;
    g_autofree char *path =
        fc_value_path(fc_value_get(fc_value_get(point->scenario, "workload"), key));
    g_auto(GStrv) files = point->kind->list_file_set(path);
    off_t bytes = 0;
    struct stat status;
    for (char **file = files; *file; file++)
        bytes += stat(*file, &status) ? 0 : status.st_size;
    return bytes > LONG_BYTES;
}

double fc_screening_admit(fc_diagnostics *diagnostics, fc_screening *self, const fc_point *point,
                          const fc_value *scenario)
{
    g_auto(fc_diagnostics) quiet = {0};
    if (point->platform != self->tree) {
        fc_platform_free(self->platform);
        self->tree = point->platform;
        self->platform = fc_platform_read(&quiet, point->platform);
    }
    fc_estimate estimate;
    if (!self->platform || has_long_input(point) ||
        !fc_estimate_scenario(self->platform, scenario, false, &estimate))
        return 0;
    if (!fc_refuse_unless_feasible(diagnostics, self->platform, scenario, &estimate, 0) &&
        json_object_size(point->choices) > 0) {
        g_autofree char *name = fc_point_name(point);
        g_prefix_error(&diagnostics->error, "%s: ", name);
    }
    fc_run_options options = fc_run_options_read(&quiet, scenario);
    if (self->shared_bytes == 0 || options.most_bytes != self->most_bytes) {
        self->most_bytes = options.most_bytes;
        self->shared_bytes = fc_run_shared_bytes(&options);
    }
    return estimate.most_bytes / self->shared_bytes;
}
