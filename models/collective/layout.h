/* How the ranks of one call lie on the nodes.
 *
 * Hierarchical algorithms see each node as `width` teams. A team is one rank, unless its node has
 * more ranks than the width; its first rank leads it. The leaders of the teams of one number,
 * across the nodes, form a rail. The root is the first rank of its node. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "models/platform/placement.h"

typedef struct {
    int ranks, nodes;
    int fewest, most;       /* ranks on a node */
    int *node_of, *slot_of; /* of each rank, counted within the call */
    int *first, *members;   /* each node's ranks are members[first[node]] onwards */
    int *platform_node;
    int *first_head, *heads; /* likewise, the slot of the first rank on each NIC in use */
    int nics_per_rank;

    int width;
    int *order;           /* all ranks, team by team along each rail in turn */
    uint64_t *team_start; /* in `order`, by rail * nodes + node */
    uint64_t *rail_start;
    int *rail_leaders; /* by rail * nodes + node */
} fc_layout;

/* `members` gives the place in `seats` of each rank of the call; NULL when that is its number. */
fc_layout *fc_layout_new(const fc_platform *platform, const fc_location *locations,
                         const int *members, int ranks, int root);
void fc_layout_form_teams(fc_layout *layout, int width);
void fc_layout_free(fc_layout *layout);

static inline int fc_layout_ranks_on(const fc_layout *layout, int node)
{
    return layout->first[node + 1] - layout->first[node];
}

static inline int fc_layout_member(const fc_layout *layout, int node, int slot)
{
    return layout->members[layout->first[node] + slot];
}

static inline int fc_layout_heads_on(const fc_layout *layout, int node)
{
    return layout->first_head[node + 1] - layout->first_head[node];
}
