/* Decides which node each rank runs on. */
#pragma once

#include "base/keys.h"
#include "models/platform/distance.h"

/* Where a rank runs. */
typedef struct {
    int node, slot; /* the slot is its core or GPU within the node */
} fc_location;

typedef struct {
    int ranks;
    int nodes;              /* how many nodes have at least one rank */
    fc_location *locations; /* indexed by rank */
} fc_placement;

/* The keys `node_count`, `ranks_per_node` and `placement`, which a scenario's table includes. */
extern const fc_key_table fc_placement_keys;

/* Places `ranks` ranks as those keys of a scenario say. NULL after an error. */
fc_placement *fc_placement_read(fc_diagnostics *diagnostics, const fc_value *scenario,
                                const fc_platform *platform, int ranks, uint64_t seed);

/* How many ranks fill the nodes or hosts that a scenario names. This is the default of `ranks`. */
int fc_placement_room(fc_diagnostics *diagnostics, const fc_value *scenario,
                      const fc_platform *platform);

/* Warns if the scenario has a host file, and this many ranks leave one of its hosts without any. */
void fc_placement_warn_of_idle_hosts(fc_diagnostics *diagnostics, const fc_value *scenario,
                                     const fc_platform *platform, int ranks);

void fc_placement_free(fc_placement *placement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_placement, fc_placement_free)

/* For each of the platform's nodes, whether a rank is on it. The caller frees it. */
bool *fc_placement_taken_nodes(const fc_placement *placement, const fc_platform *platform);

/* How many scale-up domains have at least one rank. */
int fc_placement_count_domains(const fc_placement *placement, const fc_platform *platform);

/* Returns the first node that is not `taken`, and marks it. There must be one. */
int fc_take_free_node(bool *taken, const fc_platform *platform);
