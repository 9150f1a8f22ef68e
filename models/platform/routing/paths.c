/* Shortest paths over the working cables of any graph, searched for one destination at a time. */
#include "models/platform/routing/paths.h"

/* Searches are kept for reuse up to this much memory, and then forgotten. */
enum { CACHE_BYTES = 256 << 20 };

struct fc_paths {
    const fc_graph *graph;
    GHashTable *distances; /* goal -> distance of each switch */
};

fc_paths *fc_paths_new(const fc_graph *graph)
{
    fc_paths *paths = g_new(fc_paths, 1);
    *paths = (fc_paths){graph, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return paths;
}

void fc_paths_free(fc_paths *paths)
{
    g_hash_table_unref(paths->distances);
    g_free(paths);
}

static const int *distances_to(fc_paths *paths, int goal)
{
    int *distance = g_hash_table_lookup(paths->distances, GINT_TO_POINTER(goal));
    if (distance)
        return distance;
    size_t count = (size_t)paths->graph->switch_count;
    if (g_hash_table_size(paths->distances) * count * sizeof(int) > CACHE_BYTES)
        g_hash_table_remove_all(paths->distances);
    g_autofree int *queue = g_new(int, count);
    queue[0] = goal;
    distance = fc_graph_unreached(paths->graph);
    fc_graph_search(paths->graph, queue, 1, distance);
    g_hash_table_insert(paths->distances, GINT_TO_POINTER(goal), distance);
    return distance;
}

int fc_paths_next_arcs(fc_paths *paths, int at, int goal, int *arcs)
{
    const fc_graph *graph = paths->graph;
    const int *distance = distances_to(paths, goal);
    int count = 0;
    for (int arc = graph->first[at]; arc < graph->first[at + 1]; arc++)
        if (distance[graph->arcs[arc].to] == distance[at] - 1 && graph->arcs[arc].bandwidth_Bps > 0)
            arcs[count++] = arc;
    return count;
}

int *fc_paths_islands(const fc_graph *graph)
{
    int *island = fc_graph_unreached(graph);
    g_autofree int *queue = g_new(int, graph->switch_count);
    for (int first = 0; first < graph->switch_count; first++) {
        if (island[first] != FC_UNREACHED)
            continue;
        queue[0] = first;
        for (int i = fc_graph_search(graph, queue, 1, island); i-- > 0;)
            island[queue[i]] = first;
    }
    return island;
}
