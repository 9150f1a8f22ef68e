/* Switches and the cables between them, as a directed graph. */
#include "models/platform/topology/graph.h"

#include "base/hash.h"

static int compare_arcs(const void *left, const void *right)
{
    const fc_arc *a = left, *b = right;
    return a->from != b->from ? a->from - b->from : a->to - b->to;
}

fc_graph *fc_graph_new(int switch_count, GArray *arcs)
{
    /* The sort is stable, so the nth arc from a to b and the nth from b to a are one cable. */
    g_array_sort(arcs, compare_arcs);
    fc_graph *graph = g_new0(fc_graph, 1);
    graph->switch_count = switch_count;
    graph->arc_count = (int)arcs->len;
    /* One spare element keeps the pointer from being NULL when there are no arcs. */
    graph->arcs = (fc_arc *)(void *)g_array_free(g_array_set_size(arcs, arcs->len + 1), FALSE);
    graph->first = g_new0(int, switch_count + 1);
    for (int i = 0; i < graph->arc_count; i++)
        graph->first[graph->arcs[i].from + 1]++;
    for (int i = 0; i < switch_count; i++)
        graph->first[i + 1] += graph->first[i];
    return graph;
}

void fc_graph_free(fc_graph *graph)
{
    if (!graph)
        return;
    g_free(graph->arcs);
    g_free(graph->first);
    g_free(graph->cables);
    g_free(graph);
}

fc_graph *fc_graph_pool(const fc_graph *graph, const int *pool_of)
{
    GArray *arcs = g_array_new(FALSE, FALSE, sizeof(fc_arc));
    for (int i = 0; i < graph->arc_count; i++) {
        fc_arc arc = graph->arcs[i];
        arc.from = pool_of[arc.from];
        arc.to = pool_of[arc.to];
        if (arc.from != arc.to)
            g_array_append_val(arcs, arc);
    }
    g_array_sort(arcs, compare_arcs);
    fc_arc *sorted = (fc_arc *)(void *)arcs->data;
    int *cables = g_new0(int, arcs->len + 1);
    guint kept = 0;
    for (guint i = 0; i < arcs->len; i++) {
        if (kept && compare_arcs(&sorted[kept - 1], &sorted[i]) == 0) {
            sorted[kept - 1].bandwidth_Bps += sorted[i].bandwidth_Bps;
            sorted[kept - 1].delay_s = MAX(sorted[kept - 1].delay_s, sorted[i].delay_s);
        } else {
            sorted[kept++] = sorted[i];
        }
        cables[kept - 1] += sorted[i].bandwidth_Bps > 0;
    }
    fc_graph *pooled = fc_graph_new(graph->switch_count, g_array_set_size(arcs, kept));
    pooled->cables = cables;
    return pooled;
}

/* Splits each class by what its members are joined to, and returns the number of classes. */
static guint refine(const fc_graph *graph, int *class_of)
{
    g_autofree uint64_t *signatures = g_new(uint64_t, graph->switch_count);
    for (int i = 0; i < graph->switch_count; i++)
        signatures[i] = fc_hash(0, class_of[i]);
    for (int i = 0; i < graph->arc_count; i++) {
        const fc_arc *arc = &graph->arcs[i];
        signatures[arc->from] +=
            fc_hash(1, class_of[arc->to]) * (uint64_t)MIN(arc->bandwidth_Bps, 0x1p62);
    }
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (int i = 0; i < graph->switch_count; i++) {
        const uint64_t *first = g_hash_table_lookup(firsts, &signatures[i]);
        if (!first)
            g_hash_table_add(firsts, &signatures[i]);
        class_of[i] = first ? (int)(first - signatures) : i;
    }
    return g_hash_table_size(firsts);
}

int *fc_graph_find_alike(const fc_graph *graph, const bool *distinct)
{
    /* A real fabric settles in as many rounds as it has tiers. */
    enum { MOST_ROUNDS = 32 };
    int *class_of = g_new(int, graph->switch_count);
    for (int i = 0; i < graph->switch_count; i++)
        class_of[i] = distinct[i] ? i : graph->switch_count;
    for (guint round = 0, before = 0; round < MOST_ROUNDS; round++) {
        guint classes = refine(graph, class_of);
        if (classes == before)
            return class_of;
        before = classes;
    }
    for (int i = 0; i < graph->switch_count; i++)
        class_of[i] = i;
    return class_of;
}

int fc_graph_seek(const fc_graph *graph, int from, int to)
{
    int low = graph->first[from], high = graph->first[from + 1];
    while (low < high) {
        int middle = (low + high) / 2;
        if (graph->arcs[middle].to < to)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int fc_graph_arcs_into(const fc_graph *graph, int from, int low, int high, int *arcs)
{
    int count = 0, end = graph->first[from + 1];
    for (int arc = fc_graph_seek(graph, from, low); arc < end && graph->arcs[arc].to < high; arc++)
        arcs[count++] = arc;
    return count;
}

int fc_graph_search(const fc_graph *graph, int *queue, int count, int *distance)
{
    for (int i = 0; i < count; i++)
        distance[queue[i]] = 0;
    for (int i = 0; i < count; i++)
        for (int arc = graph->first[queue[i]]; arc < graph->first[queue[i] + 1]; arc++) {
            int next = graph->arcs[arc].to;
            if (distance[next] == FC_UNREACHED && graph->arcs[arc].bandwidth_Bps > 0) {
                distance[next] = distance[queue[i]] + 1;
                queue[count++] = next;
            }
        }
    return count;
}

int *fc_graph_unreached(const fc_graph *graph)
{
    int *distance = g_new(int, graph->switch_count);
    for (int i = 0; i < graph->switch_count; i++)
        distance[i] = FC_UNREACHED;
    return distance;
}
