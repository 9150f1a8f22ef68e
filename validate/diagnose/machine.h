/* The machine that a set of logs is judged against: the platform that the user gave, or else one
 * that is assumed from the logs, with each log set on its hosts and its GPU. */
#pragma once

#include "validate/diagnose/hosts.h"
#include "validate/readers/logs.h"

typedef struct {
    fc_value *platform; /* NULL where `settings` name it */
    fc_value *settings;
    fc_platform
        *read; /* with those settings; NULL if it has an error, which its trials will report */
    fc_host_map hosts;
    char *assumptions; /* sentences for the user; NULL if a platform was given */
    bool is_network_assumed;
    bool is_interior_assumed; /* the link between a node's GPUs was chosen to fit the logs */
} fc_machine;

/* Sets the curves' `placement`, and adds to their `variables`. `network` is a link, or NICs and a
 * link as in "8xndr"; it may be NULL. */
fc_machine fc_machine_new(fc_diagnostics *diagnostics, const fc_logs *logs,
                          const fc_value *settings, const fc_value *network);
void fc_machine_clear(fc_machine *machine);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_machine, fc_machine_clear)
