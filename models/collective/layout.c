/* How the ranks of one call lie on the nodes. */
#include "models/collective/layout.h"

#include <glib.h>

static void find_nodes(fc_layout *layout, const fc_attachment *attachments, int root)
{
    int last_node = 0;
    for (int rank = 0; rank < layout->ranks; rank++)
        last_node = MAX(last_node, attachments[rank].node);
    g_autofree int *number =
        g_new0(int, last_node + 1); /* in the call, from 1; 0 until it is seen */
    /* At first, first[node + 1] counts the node's ranks. */
    for (int rank = 0; rank < layout->ranks; rank++) {
        int node = attachments[rank].node;
        if (!number[node]) {
            layout->platform_node[layout->nodes] = node;
            number[node] = ++layout->nodes;
        }
        layout->node_of[rank] = number[node] - 1;
        layout->slot_of[rank] = layout->first[number[node]]++;
    }
    layout->fewest = layout->ranks;
    for (int node = 0; node < layout->nodes; node++) {
        layout->fewest = MIN(layout->fewest, layout->first[node + 1]);
        layout->most = MAX(layout->most, layout->first[node + 1]);
        layout->first[node + 1] += layout->first[node];
    }
    /* Rotate the slots of the root's node, so that the root comes first. */
    int root_slot = layout->slot_of[root];
    for (int rank = 0; rank < layout->ranks; rank++) {
        int node = layout->node_of[rank], *slot = &layout->slot_of[rank];
        if (node == layout->node_of[root])
            *slot += *slot < root_slot ? fc_layout_ranks_on(layout, node) - root_slot : -root_slot;
        layout->members[layout->first[node] + *slot] = rank;
    }
}

static void find_heads(fc_layout *layout, const fc_attachment *attachments)
{
    int count = 0, last_nic = 0;
    for (int rank = 0; rank < layout->ranks; rank++)
        last_nic = MAX(last_nic, attachments[rank].nic);
    g_autofree int *last_node_on = g_new0(int, last_nic + 1); /* by NIC, counting nodes from 1 */
    for (int node = 0; node < layout->nodes; node++) {
        for (int slot = 0; slot < fc_layout_ranks_on(layout, node); slot++) {
            int nic = attachments[fc_layout_member(layout, node, slot)].nic;
            if (last_node_on[nic] != node + 1)
                layout->heads[count++] = slot;
            last_node_on[nic] = node + 1;
        }
        layout->first_head[node + 1] = count;
    }
}

fc_layout *fc_layout_new(const fc_attachment *attachments, int ranks, int root, int nics_per_rank)
{
    g_assert(root >= 0 && root < ranks);
    fc_layout *layout = g_new(fc_layout, 1);
    *layout = (fc_layout){.ranks = ranks,
                          .node_of = g_new0(int, ranks),
                          .slot_of = g_new0(int, ranks),
                          .first = g_new0(int, ranks + 1),
                          .members = g_new0(int, ranks),
                          .platform_node = g_new0(int, ranks),
                          .first_head = g_new0(int, ranks + 1),
                          .heads = g_new0(int, ranks),
                          .nics_per_rank = nics_per_rank};
    find_nodes(layout, attachments, root);
    find_heads(layout, attachments);
    return layout;
}

int fc_layout_fewest_heads(const fc_layout *layout)
{
    int fewest = layout->most;
    for (int node = 0; node < layout->nodes; node++)
        fewest = MIN(fewest, fc_layout_heads_on(layout, node));
    return fewest;
}

void fc_layout_keep_heads(fc_layout *layout, int most)
{
    for (int node = 0, first = 0, kept = 0; node < layout->nodes; node++) {
        int end = layout->first_head[node + 1];
        for (int i = first; i < MIN(end, first + most); i++)
            layout->heads[kept++] = layout->heads[i];
        first = end;
        layout->first_head[node + 1] = kept;
    }
}

void fc_layout_form_teams(fc_layout *layout, int width)
{
    g_assert(width >= 1 && width <= layout->fewest);
    int teams = 0, placed = 0;
    layout->width = width;
    layout->order = g_new(int, layout->ranks);
    layout->team_start = g_new(uint64_t, width * layout->nodes + 1);
    layout->rail_start = g_new(uint64_t, width + 1);
    layout->rail_leaders = g_new(int, width * layout->nodes + 1);
    for (int rail = 0; rail < width; rail++) {
        layout->rail_start[rail] = placed;
        for (int node = 0; node < layout->nodes; node++, teams++) {
            layout->team_start[teams] = placed;
            layout->rail_leaders[teams] = fc_layout_member(layout, node, rail);
            for (int slot = rail; slot < fc_layout_ranks_on(layout, node); slot += width)
                layout->order[placed++] = fc_layout_member(layout, node, slot);
        }
    }
    layout->team_start[teams] = layout->rail_start[width] = placed;
}

void fc_layout_free(fc_layout *layout)
{
    void *arrays[] = {layout->node_of,    layout->slot_of,       layout->first,
                      layout->members,    layout->platform_node, layout->first_head,
                      layout->heads,      layout->order,         layout->team_start,
                      layout->rail_start, layout->rail_leaders,  layout};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_free(arrays[i]);
}
