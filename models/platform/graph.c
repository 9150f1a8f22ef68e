/* Switches and the cables between them, as a directed graph. */
#include "models/platform/graph.h"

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
    graph->arcs = (fc_arc *)(void *)g_array_free(arcs, FALSE);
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
    guint kept = 0;
    for (guint i = 0; i < arcs->len; i++)
        if (kept && compare_arcs(&sorted[kept - 1], &sorted[i]) == 0) {
            sorted[kept - 1].bandwidth_Bps += sorted[i].bandwidth_Bps;
            sorted[kept - 1].delay_s = MAX(sorted[kept - 1].delay_s, sorted[i].delay_s);
        } else {
            sorted[kept++] = sorted[i];
        }
    return fc_graph_new(graph->switch_count, g_array_set_size(arcs, kept));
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
