/* The flags and operands that name logs, which `validate` and `calibrate` share. */
#pragma once

#include "cli/command.h"
#include "validate/readers/logs.h"

extern const fc_flag fc_log_flags[];

#define FC_LOG_HELP                                                                                \
    "A LOG is the output of a benchmark, a CSV file, a directory of them, a manifest or\n"         \
    "one of 'fabricast list measurements'.\n\n"

/* Reads the logs that the operands name, with the metadata that the flags give. False after an
 * error. */
bool fc_command_read_logs(fc_invocation *invocation, fc_logs *logs);
