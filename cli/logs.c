/* The flags and operands that name logs. */
#include "cli/logs.h"

#include <sys/stat.h>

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

static void refuse_to_overwrite(fc_invocation *invocation, const char *input)
{
    static const char *const flags[] = {"output", "report"};
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        const fc_value *output = fc_value_get(invocation->flags, flags[i]);
        struct stat read, written;
        if (output && output->text && !stat(input, &read) && !stat(output->text, &written) &&
            S_ISREG(read.st_mode) && read.st_dev == written.st_dev && read.st_ino == written.st_ino)
            fc_reader_fail(&invocation->reader, output->at,
                           "'%s' is one of the logs; name another file", output->text);
    }
}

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
        refuse_to_overwrite(invocation, name->text);
    }
    for (guint i = 0; i < logs->curves->len; i++)
        refuse_to_overwrite(invocation, ((const fc_curve *)logs->curves->pdata[i])->at.source);
    return fc_reader_ok(&invocation->reader);
}
