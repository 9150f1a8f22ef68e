/* How the ranks of one call lie on the nodes. Nodes are numbered within the call, in the order of
 * their first ranks. A slot is a rank's number within its node, and the root has slot 0.
 *
 * Hierarchical algorithms divide each node into `width` teams: slot s is in team s % width. A
 * team's first rank is its leader. The leaders of the teams with one number, across the nodes, form
 * a rail. With 4 ranks on one node, 2 on another and a width of 2:
 *
 *                node 0    node 1
 *     rail 0     {0, 2}    {4}         its leaders are 0 and 4
 *     rail 1     {1, 3}    {5}         its leaders are 1 and 5
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int ranks, nodes;
    int fewest, most;       /* ranks on a node */
    int *node_of, *slot_of; /* of each rank */
    int *first, *members;   /* a node's ranks, by slot, are members[first[node]] onwards */
    int *platform_node;     /* the caller's number for each node */
    /* A head is the first rank of a node on each NIC in use. The slots of a node's heads are
     * heads[first_head[node]] onwards. */
    int *first_head, *heads;
    int nics_per_rank;
    /* NCCL's rings enter every second node at the slot by which they left the one before. */
    bool alternates;

    /* The rest is set by fc_layout_form_teams. */
    int width;
    int *order;           /* all ranks, team by team along each rail in turn: 0 2 4 1 3 5 above */
    uint64_t *team_start; /* in `order`, by rail * nodes + node */
    uint64_t *rail_start; /* in `order` */
    int *rail_leaders;    /* by rail * nodes + node */
} fc_layout;

/* Where a rank is attached: its node, in any numbering from 0, and its first NIC within that. */
typedef struct {
    int node, nic;
} fc_attachment;

fc_layout *fc_layout_new(const fc_attachment *attachments, int ranks, int root, int nics_per_rank);
void fc_layout_form_teams(fc_layout *layout, int width);

/* The heads of the node that has the fewest. */
int fc_layout_fewest_heads(const fc_layout *layout);

/* Drops all but the first `most` heads of each node. */
void fc_layout_keep_heads(fc_layout *layout, int most);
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

/* The rank that is a node's head of that number. */
static inline int fc_layout_head(const fc_layout *layout, int node, int head)
{
    return fc_layout_member(layout, node, layout->heads[layout->first_head[node] + head]);
}
