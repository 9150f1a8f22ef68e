/* Migrates the faults of stored platforms to the fat trees that are built now.
 *
 * Release 0.1.0 derived other trees from a `radix`: it filled each leaf, and gave every spine an
 * equal share of the uplinks, however few ports that used. A stored fault may name a switch or a
 * cable of that tree which no longer exists. It then moves to the same number of cables at the
 * corresponding place. */
#pragma once

#include "models/platform/topology/topology.h"
#include "models/platform/topology/tree_design.h"

/* A fat tree's `shape`. */
typedef struct {
    fc_tree tree;
    fc_tree_request request;
} fc_tree_shape;

/* The kind's `migrate_fault`. */
void fc_tree_migrate_fault(const fc_topology *topology, const char *one, const char *other,
                           GArray *bundles);
