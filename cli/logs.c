/* The flags and operands that name logs. */
#include "cli/logs.h"

#include "base/names.h"
#include "sim/study/settings.h"

const fc_flag fc_log_flags[] = {
    {"collective", "C", "What a log measured, where it does not say", NULL},
    {"nodes", "N", "The nodes that it ran on", NULL},
    {"ranks", "N", "Its ranks in all", NULL},
    {"algorithm", "A", "The algorithm that it ran (default auto)", NULL},
    {"library", "L", "The library that it ran (default: the log's, or the platform's)", NULL},
    {"buffers", "B", "Where its data was: host or device", NULL},
    {"method", "M", "How it took its times: completion, osu, imb, nccl-tests, barrier, loop, ...",
     NULL},
    {"sizes", "A..B", "Take only the sizes in this range", NULL},
    {0},
};

static void refuse_changes_to_the_run(fc_invocation *invocation)
{
    for (guint i = 0; i < fc_value_count(invocation->settings); i++) {
        const fc_value *key = fc_value_key(invocation->settings, i);
        g_autofree char *full = fc_settings_full_key(&invocation->diagnostics, key);
        if (fc_name_index(full, "ranks node_count workload workload.kind workload.collective "
                                "workload.size workload.total_size") >= 0)
            fc_fail(&invocation->diagnostics, key->at,
                    "this would change what the log ran; give what a log does not say with "
                    "--collective, --nodes or --ranks");
    }
}

bool fc_command_read_logs(fc_invocation *invocation, fc_logs *logs)
{
    if (!fc_command_expect(invocation, 1, G_MAXUINT, "a log, a directory or a manifest"))
        return false;
    refuse_changes_to_the_run(invocation);
    g_autoptr(fc_value) metadata = fc_value_new(FC_MAP, FC_NOWHERE);
    for (const fc_flag *flag = fc_log_flags; flag->name; flag++)
        fc_value_set(&metadata, flag->name, fc_value_get(invocation->flags, flag->name));
    for (guint i = 0; invocation->operands[i]; i++) {
        g_autoptr(fc_value) name = fc_command_operand(invocation, i);
        fc_logs_add(&invocation->diagnostics, logs, name, metadata);
    }
    fc_logs_finish(&invocation->diagnostics, logs, metadata);
    for (guint i = 0; i < logs->failures->len; i++)
        fc_command_protect(invocation, ((const fc_curve *)logs->failures->pdata[i])->at.source);
    for (guint i = 0; i < logs->curves->len; i++)
        fc_command_protect(invocation, ((const fc_curve *)logs->curves->pdata[i])->at.source);
    return fc_is_ok(&invocation->diagnostics);
}
