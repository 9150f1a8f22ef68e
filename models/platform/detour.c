/* Decides how much of a transfer between two groups of a dragonfly goes through other groups.
 *
 * A detour takes two global cables. Suppose that each group sends to h of its n neighbours alike,
 * and sends a share m directly. The load is even when m = 2h / (n + h): nearly all goes round when
 * one neighbour is hot, and nothing does under uniform traffic. Here h is the sender's group's
 * transfers over those to this destination. Traffic that fits the direct cables keeps to them. */
#include "models/platform/detour.h"

#include "base/hash.h"

struct fc_detours {
    const fc_topology *topology;
    int groups;
    int *leaving;       /* transfers out of each group */
    int *between;       /* transfers from one group to another */
    double *direct_Bps; /* of the cables from one group to another */
};

static size_t pair_of(const fc_detours *detours, int from, int to)
{
    int size = detours->topology->group_size;
    return (size_t)(from / size) * detours->groups + to / size;
}

fc_detours *fc_detours_new(const fc_topology *topology)
{
    const fc_graph *graph = topology->graph;
    size_t groups = graph->switch_count / topology->group_size;
    fc_detours *detours = g_new(fc_detours, 1);
    *detours = (fc_detours){topology, (int)groups, g_new0(int, groups), g_new0(int, groups *groups),
                            g_new0(double, groups *groups)};
    for (int i = 0; i < graph->arc_count; i++) {
        const fc_arc *arc = &graph->arcs[i];
        detours->direct_Bps[pair_of(detours, arc->from, arc->to)] += arc->bandwidth_Bps;
    }
    return detours;
}

void fc_detours_free(fc_detours *detours)
{
    g_free(detours->leaving);
    g_free(detours->between);
    g_free(detours->direct_Bps);
    g_free(detours);
}

void fc_detours_count(fc_detours *detours, int from, int to, int change)
{
    int size = detours->topology->group_size;
    if (from / size == to / size)
        return;
    detours->leaving[from / size] += change;
    detours->between[pair_of(detours, from, to)] += change;
}

int fc_detours_choose(const fc_detours *detours, int from, int to, uint64_t connection, int units,
                      fc_detour *chosen)
{
    int size = detours->topology->group_size, others = detours->groups - 2;
    double transfers = detours->between[pair_of(detours, from, to)];
    if (transfers == 0)
        return 0;
    int home = from / size;
    double hot = MIN(detours->leaving[home] / transfers, others + 1);
    double fitting =
        detours->direct_Bps[pair_of(detours, from, to)] / (transfers * detours->topology->nic_Bps);
    double direct_share = MIN(MAX(2 * hot / (others + 1 + hot), fitting), 1);
    int spare = units - (int)(direct_share * units + 0.5), count = MIN(spare, others);
    int low = MIN(from, to) / size, high = MAX(from, to) / size;
    int first = (int)(fc_hash(connection, 0) % others);
    for (int i = 0; i < count; i++) {
        int group = (first + i) % others;
        group += group >= low;
        group += group >= high;
        chosen[i] = (fc_detour){group, spare / count + (i < spare % count)};
    }
    return count;
}
