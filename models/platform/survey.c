/* Measures a network's failed cables, bisection bandwidth and diameter. */
#include "models/platform/survey.h"

#include <math.h>
#include <string.h>

#include "models/platform/routing/paths.h"

/* A maximum flow by Dinic's method, over a graph with parallel cables added together. */
typedef struct {
    fc_graph *graph; /* the residual graph: its bandwidths are what is still free */
    double *supply_Bps, *demand_Bps;
    int *level, *next_arc, *path;
} max_flow;

/* Sends what it can from `source` along one path of rising levels to a switch with demand. */
static double augment(max_flow *self, int source)
{
    fc_graph *graph = self->graph;
    int at = source, length = 0;
    while (self->demand_Bps[at] <= 0) {
        int *arc = &self->next_arc[at];
        while (*arc < graph->first[at + 1] &&
               (graph->arcs[*arc].bandwidth_Bps <= 0 ||
                self->level[graph->arcs[*arc].to] != self->level[at] + 1))
            ++*arc;
        if (*arc < graph->first[at + 1]) {
            self->path[length++] = *arc;
            at = graph->arcs[*arc].to;
        } else if (length == 0) {
            return 0;
        } else {
            at = graph->arcs[self->path[--length]].from;
            self->next_arc[at]++;
        }
    }
    double sent = MIN(self->supply_Bps[source], self->demand_Bps[at]);
    for (int i = 0; i < length; i++)
        sent = MIN(sent, graph->arcs[self->path[i]].bandwidth_Bps);
    for (int i = 0; i < length; i++) {
        fc_arc *arc = &graph->arcs[self->path[i]];
        arc->bandwidth_Bps -= sent;
        graph->arcs[fc_graph_seek(graph, arc->to, arc->from)].bandwidth_Bps += sent;
    }
    self->supply_Bps[source] -= sent;
    self->demand_Bps[at] -= sent;
    return sent;
}

static double run_phase(max_flow *self)
{
    const fc_graph *graph = self->graph;
    int sources = 0;
    g_autofree int *queue = g_new(int, graph->switch_count);
    g_autofree int *level = self->level = fc_graph_unreached(graph);
    for (int i = 0; i < graph->switch_count; i++) {
        self->next_arc[i] = graph->first[i];
        if (self->supply_Bps[i] > 0)
            queue[sources++] = i;
    }
    fc_graph_search(graph, queue, sources, level);
    double total = 0;
    for (int i = 0; i < sources; i++)
        while (self->supply_Bps[queue[i]] > 0) {
            double sent = augment(self, queue[i]);
            if (sent <= 0)
                break;
            total += sent;
        }
    return total;
}

static void measure_bisection(const fc_topology *topology, fc_survey *survey)
{
    int count = topology->graph->switch_count;
    g_autofree int *own = g_new(int, 3 * (size_t)count);
    g_autofree double *rates = g_new0(double, 2 * (size_t)count);
    for (int i = 0; i < count; i++)
        own[i] = i;
    max_flow self = {fc_graph_pool(topology->graph, own),
                     rates,
                     rates + count,
                     NULL,
                     own + count,
                     own + 2 * (size_t)count};
    double half_Bps[2] = {0};
    for (int node = 0; node < topology->nodes; node++) {
        bool first = topology->kind->in_first_half ? topology->kind->in_first_half(topology, node)
                                                   : node < topology->nodes / 2;
        for (int nic = 0; nic < fc_topology_nics_of(topology, node); nic++) {
            int port = fc_topology_port(topology, node, nic);
            (first ? self.supply_Bps : self.demand_Bps)[fc_topology_switch_at(topology, port)] +=
                fc_topology_port_Bps(topology, port);
            half_Bps[first] += fc_topology_port_Bps(topology, port);
        }
    }
    survey->full_bisection_Bps = MIN(half_Bps[0], half_Bps[1]);
    double sent = INFINITY;
    while (sent > 1e-12 * survey->full_bisection_Bps) {
        sent = run_phase(&self);
        survey->bisection_Bps += sent;
    }
    if (topology->backplane_Bps > 0) /* which the two directions share */
        survey->bisection_Bps = MIN(survey->bisection_Bps, topology->backplane_Bps / 2);
    fc_graph_free(self.graph);
}

/* The greatest distance from any of up to 64 sources to a leaf. Each source has one bit, so all are
 * searched at once. */
static int farthest_leaf(const fc_graph *graph, const bool *is_leaf, const int *sources, int count)
{
    g_autofree uint64_t *reached = g_new0(uint64_t, graph->switch_count);
    g_autofree uint64_t *before = g_new(uint64_t, graph->switch_count);
    for (int i = 0; i < count; i++)
        reached[sources[i]] = UINT64_C(1) << i;
    int farthest = 0;
    for (int distance = 1, grown = 1; grown; distance++) {
        memcpy(before, reached, graph->switch_count * sizeof *reached);
        for (int i = 0; i < graph->arc_count; i++)
            if (graph->arcs[i].bandwidth_Bps > 0)
                reached[graph->arcs[i].from] |= before[graph->arcs[i].to];
        grown = 0;
        for (int i = 0; i < graph->switch_count; i++) {
            grown |= reached[i] != before[i];
            farthest = reached[i] != before[i] && is_leaf[i] ? distance : farthest;
        }
    }
    return farthest;
}

static void measure_diameter(const fc_topology *topology, const bool *is_leaf, fc_survey *survey)
{
    enum { BATCH = 64, MOST_SOURCES = 8192 };
    const fc_graph *graph = topology->graph;
    g_autofree int *leaves = g_new(int, graph->switch_count);
    int count = 0, farthest = 0;
    for (int i = 0; i < graph->switch_count; i++)
        if (is_leaf[i])
            leaves[count++] = i;
    /* A tree or torus without faults looks the same from every leaf. */
    bool symmetric = !topology->irregular && !topology->group_size;
    survey->diameter_is_sampled = !symmetric && count > MOST_SOURCES;
    count = MIN(count, symmetric ? BATCH : MOST_SOURCES);
    for (int first = 0; first < count; first += BATCH) {
        int distance = farthest_leaf(graph, is_leaf, leaves + first, MIN(count - first, BATCH));
        farthest = MAX(farthest, distance);
    }
    survey->diameter = topology->parts.nics > 1 ? farthest + 2 : 0;
}

fc_survey fc_survey_of(const fc_topology *topology)
{
    const fc_graph *graph = topology->graph;
    fc_survey survey = {0};
    g_autofree bool *is_leaf = g_new0(bool, graph->switch_count);
    g_autofree bool *has_nics = g_new0(bool, graph->switch_count);
    g_autofree int *island = fc_paths_islands(graph);
    for (int node = 0; node < topology->nodes; node++)
        for (int nic = 0; nic < fc_topology_nics_of(topology, node); nic++) {
            int port = fc_topology_port(topology, node, nic),
                at = fc_topology_switch_at(topology, port);
            if (fc_topology_port_Bps(topology, port) == 0) {
                survey.failed_cables++;
                continue;
            }
            is_leaf[at] = true;
            survey.islands += !has_nics[island[at]];
            has_nics[island[at]] = true;
        }
    for (int i = 0; i < graph->arc_count; i++)
        survey.failed_cables +=
            graph->arcs[i].from < graph->arcs[i].to && graph->arcs[i].bandwidth_Bps == 0;
    survey.islands = MAX(survey.islands - topology->planes, 0) + 1;
    measure_bisection(topology, &survey);
    measure_diameter(topology, is_leaf, &survey);
    return survey;
}
