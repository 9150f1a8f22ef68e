/* The machine that a set of logs is judged against: the platform that the user gave, or else one
 * that is assumed from the logs, with each log set on its hosts and its GPU. */
#pragma once

#include "models/platform/platform.h"
#include "validate/readers/logs.h"

typedef struct {
    fc_value *platform; /* NULL where `settings` name it */
    fc_value *settings;
    fc_platform
        *read; /* with those settings; NULL if it has an error, which its trials will report */
    GHashTable
        *nodes; /* the numbers of its nodes + 1, by the logs' hosts; empty unless it has them */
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

/* The platform's node of that name, or -1. */
int fc_machine_node_of(const fc_machine *machine, const char *host);

/* A host's name in lower case and without its domain. The caller frees it. */
char *fc_host_short_name(const char *host);
