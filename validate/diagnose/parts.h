/* Lists the parts of a machine that each run of one kind went through: its hosts and, where the
 * platform has those hosts, the switches and cables between them. */
#pragma once

#include "validate/diagnose/machine.h"
#include "validate/diagnose/peers.h"

/* From the smallest kind of part to the largest. */
typedef enum { FC_PART_HOST, FC_PART_CABLE, FC_PART_UPLINKS, FC_PART_SWITCH } fc_part_kind;

typedef struct {
    fc_part_kind kind;
    char *name;   /* a host's, or words such as "the switch leaf3" */
    GArray *runs; /* of guint: positions among the kind's runs, ascending */
} fc_used_part;

/* An array of fc_used_part that frees them. */
GPtrArray *fc_parts_used(const fc_peers *peers, const fc_run_kind *kind, const fc_machine *machine);

/* A clause on how the platform has a host cabled, such as "it is cabled to leaf3". NULL if there is
 * nothing to say. The caller frees it. */
char *fc_parts_locate(const fc_machine *machine, const char *host);
