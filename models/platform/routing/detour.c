/* Decides how much of a subflow on a dragonfly takes a detour. The groups are connected all to all,
 * and so are the switches inside a plain group, so one rule serves both. "Place" means either.
 *
 * A detour takes two cables instead of one. Suppose that each place sends equally to h of its n
 * neighbours, and sends a share m of that directly. All cables have the same load when
 * m = 2h / (n + h). So with one hot neighbour nearly everything takes a detour, and under uniform
 * traffic nothing does. h is estimated as the number of subflows out of the sender's place, divided
 * by the number to this destination. Traffic that fits on the direct cables stays on them. */
#include "models/platform/routing/detour.h"

#include "base/hash.h"

/* One level of the dragonfly: sets of places, each set connected all to all. */
typedef struct {
    int switches, places; /* how many a place has, and how many a set has */
    int *leaving;         /* subflows out of each place */
    int *between;         /* subflows from one place to another of its set */
    double *direct_Bps;   /* of the cables from one to another */
} level;

struct fc_detours {
    const fc_topology *topology;
    level groups, inside;
};

static level level_new(int switch_count, int switches, int places)
{
    size_t all = switch_count / switches;
    return (level){switches, places, g_new0(int, all), g_new0(int, all *places),
                   g_new0(double, all *places)};
}

/* The level at which two switches differ. NULL if it has no third place for a detour. */
static const level *level_of(const fc_detours *detours, int from, int to)
{
    int size = detours->topology->group_size;
    const level *own = from / size == to / size ? &detours->inside : &detours->groups;
    return from != to && own->places > 2 ? own : NULL;
}

static size_t pair_of(const level *own, int from, int to)
{
    return (size_t)(from / own->switches) * own->places + to / own->switches % own->places;
}

/* The leaves of a dragonfly+ group reach each other through all its spines anyway. */
fc_detours *fc_detours_new(const fc_topology *topology)
{
    const fc_graph *graph = topology->graph;
    int size = topology->group_size, count = graph->switch_count,
        inside = topology->leaves_per_group ? 1 : size;
    if (count / size <= 2 && inside <= 2)
        return NULL;
    fc_detours *detours = g_new(fc_detours, 1);
    *detours =
        (fc_detours){topology, level_new(count, size, count / size), level_new(count, 1, inside)};
    for (const fc_arc *arc = graph->arcs; arc < graph->arcs + graph->arc_count; arc++) {
        const level *own = level_of(detours, arc->from, arc->to);
        if (own)
            own->direct_Bps[pair_of(own, arc->from, arc->to)] += arc->bandwidth_Bps;
    }
    return detours;
}

static void level_clear(level *own)
{
    g_free(own->leaving);
    g_free(own->between);
    g_free(own->direct_Bps);
}

void fc_detours_free(fc_detours *detours)
{
    level_clear(&detours->groups);
    level_clear(&detours->inside);
    g_free(detours);
}

void fc_detours_count(fc_detours *detours, int from, int to, int change)
{
    const level *own = level_of(detours, from, to);
    if (!own)
        return;
    own->leaving[from / own->switches] += change;
    own->between[pair_of(own, from, to)] += change;
}

int fc_detours_choose(const fc_detours *detours, int from, int to, uint64_t connection, int units,
                      fc_detour *chosen)
{
    const level *own = level_of(detours, from, to);
    double subflows = own ? own->between[pair_of(own, from, to)] : 0;
    if (subflows == 0)
        return 0;
    int size = own->switches, others = own->places - 2, home = from / size;
    double hot = MIN(own->leaving[home] / subflows, others + 1);
    double fitting =
        own->direct_Bps[pair_of(own, from, to)] / (subflows * detours->topology->nic_Bps);
    double direct_share = MIN(MAX(2 * hot / (others + 1 + hot), fitting), 1);
    int spare = units - (int)(direct_share * units + 0.5), count = MIN(spare, others);
    int low = MIN(from, to) / size, high = MAX(from, to) / size;
    int first = (int)(fc_hash(connection, 0) % others);
    for (int i = 0; i < count; i++) {
        int place = home - home % own->places + (first + i) % others;
        place += place >= low;
        place += place >= high;
        chosen[i] = (fc_detour){place * size, size, spare / count + (i < spare % count)};
    }
    return count;
}
