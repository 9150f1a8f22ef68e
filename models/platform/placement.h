/* Decides which node each rank runs on. */
#pragma once

#include "models/platform/platform.h"

typedef struct {
    int node, slot; /* the slot is its core or GPU within the node */
} fc_location;

typedef struct {
    int ranks;
    int nodes; /* that have a rank */
    fc_location *locations;
} fc_placement;

/* Reads `placement`, `ranks_per_node` and `node_count` from a scenario. NULL after an error. */
fc_placement *fc_placement_read(fc_diagnostics *diagnostics, const fc_value *scenario,
                                const fc_platform *platform, int ranks, uint64_t seed);

/* The ranks that a scenario has when it gives no number. */
int fc_placement_room(fc_diagnostics *diagnostics, const fc_value *scenario,
                      const fc_platform *platform);

/* Warns if the scenario has a host file, and this many ranks leave one of its hosts without any. */
void fc_placement_warn_of_idle_hosts(fc_diagnostics *diagnostics, const fc_value *scenario,
                                     const fc_platform *platform, int ranks);

void fc_placement_free(fc_placement *placement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_placement, fc_placement_free)

/* For each of the platform's nodes, whether a rank is on it. The caller frees it. */
bool *fc_placement_taken_nodes(const fc_placement *placement, const fc_platform *platform);

/* Marks and returns the first of those that is free. There must be one. */
int fc_take_free_node(bool *taken, const fc_platform *platform);
