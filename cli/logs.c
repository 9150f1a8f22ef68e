/* The flags and operands that name logs. */
#include "cli/logs.h"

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

bool fc_command_read_logs(fc_invocation *invocation, fc_logs *logs)
{
    if (!fc_command_expect(invocation, 1, G_MAXUINT, "a log, a directory or a manifest"))
        return false;
    g_autoptr(fc_value) facts = fc_value_new(FC_MAP, FC_NOWHERE);
    for (const fc_flag *flag = fc_log_flags; flag->name; flag++)
        fc_value_set(&facts, flag->name, fc_value_get(invocation->flags, flag->name));
    for (guint i = 0; invocation->operands[i]; i++) {
        g_autoptr(fc_value) name = fc_command_operand(invocation, i);
        fc_logs_add(&invocation->reader, logs, name, facts);
    }
    return fc_reader_ok(&invocation->reader);
}
