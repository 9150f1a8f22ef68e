/* Names the hosts, switches and cables that slow and failed runs have in common. */
#pragma once

#include "validate/diagnose/parts.h"

/* Adds to `suspects` a {"host", "reason", "loss"} for each host that one kind of run accuses, and
 * to `parts` a {"part", "reason", "loss"} for each switch or cable. The loss is the mean share of
 * the usual speed that its runs lack. `groups` is as fc_groups_find gives it. Returns how many slow
 * and failed runs are left unexplained. */
int fc_suspects_find(const fc_peers *peers, const fc_run_kind *kind, const fc_machine *machine,
                     const int *groups, json_t *suspects, json_t *parts);
