/* A torus of any dimension. The first coordinate changes fastest through the switches' numbers. */
#include "base/limits.h"
#include "base/text.h"
#include "models/platform/topology/topology.h"

enum { MOST_DIMENSIONS = 24 };

typedef struct {
    int count;
    int size[MOST_DIMENSIONS], stride[MOST_DIMENSIONS];
    int leaf_size, cables;
    double cable_latency_s;
} torus;

static const fc_key rows[] = {
    {"dimensions", FC_KEY_INT, .shape = FC_ONE_OR_LIST, .least = 1, .default_text = "required",
     .meaning = "The switches along each dimension, as in `[8, 8, 8]`"},
    {"leaf_size", FC_KEY_INT, FC_FIELD(torus, leaf_size), .least = 1, .most = FC_MAX_RANKS,
     .default_text = "the least that holds the nodes", .meaning = "The NICs on one switch"},
    {FC_INCLUDE(fc_uplink_keys)},
    {"cables", FC_KEY_INT, "1", FC_FIELD(torus, cables), .least = 1, .most = FC_MAX_CABLES,
     .meaning = "The cables between each pair of neighbours"},
    {"cable_latency", FC_KEY_TIME, "0", FC_FIELD(torus, cable_latency_s),
     .meaning = "Latency added by each cable between switches"},
    {0}};

static int coordinate(const torus *self, int at, int dimension)
{
    return at / self->stride[dimension] % self->size[dimension];
}

static int neighbour(const torus *self, int at, int dimension, int direction)
{
    int size = self->size[dimension], own = coordinate(self, at, dimension);
    return at + ((own + direction + size) % size - own) * self->stride[dimension];
}

/* The shorter way round in each dimension. Halfway round, a fixed route takes the way that the
 * goal's parity gives, which loads both alike. */
static int next_arcs(const fc_topology *topology, const fc_graph *graph, int at, int goal,
                     bool ordered, int *arcs)
{
    const torus *self = topology->shape;
    int count = 0;
    for (int d = 0; d < self->count && !(ordered && count); d++) {
        int size = self->size[d], wanted = coordinate(self, goal, d);
        int ahead = (wanted - coordinate(self, at, d) + size) % size;
        for (int direction = 1; ahead && direction >= (size > 2 ? -1 : 1); direction -= 2) {
            int distance = direction > 0 ? ahead : size - ahead,
                next = neighbour(self, at, d, direction);
            bool yields = ordered && size > 2 && wanted % 2 == (direction > 0);
            if (2 * distance < size || (2 * distance == size && !yields))
                count += fc_graph_arcs_into(graph, at, next, next + 1, arcs + count);
        }
    }
    return count;
}

/* The narrowest cut goes across the longest dimension. */
static bool in_first_half(const fc_topology *topology, int node)
{
    const torus *self = topology->shape;
    int longest = 0;
    for (int d = 1; d < self->count; d++)
        longest = self->size[d] > self->size[longest] ? d : longest;
    int at = fc_topology_switch_at(topology, fc_topology_port(topology, node, 0));
    return coordinate(self, at, longest) < self->size[longest] / 2;
}

/* Reads [4, 4, 8] or "4x4x8", and returns the number of switches. */
static double read_dimensions(fc_diagnostics *diagnostics, const fc_value *map, torus *self)
{
    const fc_value *list = fc_read_list(
        diagnostics, fc_read_required(diagnostics, map, "dimensions", "[4, 4, 4]"), NULL);
    double switches = 1;
    for (guint i = 0; i < fc_value_count(list); i++) {
        const fc_value *item = fc_value_item(list, i);
        g_auto(GStrv) words = fc_text_words(fc_read_text(diagnostics, item, NULL, ""), "xX, ");
        for (char **word = words; *word && fc_is_ok(diagnostics); word++) {
            g_autoptr(fc_value) size = fc_value_scalar(*word, item->at);
            self->stride[self->count] = (int)switches;
            switches *= self->size[self->count] =
                fc_read_int(diagnostics, size, NULL, 1, FC_MAX_RANKS, 1);
            if (++self->count == MOST_DIMENSIONS || switches > FC_MAX_RANKS)
                fc_fail(diagnostics, list->at,
                        "a torus has at most %d dimensions and 2^24 switches", MOST_DIMENSIONS - 1);
        }
    }
    if (list && self->count == 0)
        fc_fail(diagnostics, list->at, "give the size of each dimension, as in [4, 4, 4]");
    return switches;
}

static void build(fc_diagnostics *diagnostics, const fc_value *map, fc_topology *topology)
{
    torus *self = topology->shape = g_new0(torus, 1);
    double switches = read_dimensions(diagnostics, map, self);
    fc_keys_fill(diagnostics, map, &topology->kind->keys, self);
    double rate_Bps = fc_topology_read_uplink(diagnostics, map, topology);
    if (!fc_topology_fits(diagnostics, map, switches, switches * self->count * self->cables))
        return;
    int least = fc_divide_up(topology->nodes, (int)switches) * topology->nics;
    topology->leaf_size = self->leaf_size ? self->leaf_size : least;
    if (topology->leaf_size * switches < topology->port_count)
        fc_fail(diagnostics, map->at,
                "%.0f switches with %d NICs each cannot take %d NICs; enlarge the "
                "dimensions or leaf_size",
                switches, topology->leaf_size, topology->port_count);
    /* One ring of switches is routed by shortest paths on one lane, as a graph is. */
    int longest = 0;
    for (int d = 0; d < self->count; d++)
        longest = MAX(longest, self->size[d]);
    topology->needs_virtual_lanes = switches > longest;
    GString *summary = g_string_new("torus of ");
    for (int d = 0; d < self->count; d++)
        g_string_append_printf(summary, "%s%d", d ? "x" : "", self->size[d]);
    g_string_append_printf(summary, " switches, with %d NIC%s on each", topology->leaf_size,
                           topology->leaf_size == 1 ? "" : "s");
    topology->summary = g_string_free(summary, FALSE);
    for (int at = 0; at < (int)switches; at++) {
        g_autoptr(GString) name = g_string_new("s");
        for (int d = 0; d < self->count; d++) {
            g_string_append_printf(name, "%s%d", d ? "-" : "", coordinate(self, at, d));
            /* A ring of two is one cable. */
            if (self->size[d] > 2 || coordinate(self, at, d) + 1 < self->size[d])
                fc_topology_add_cables(
                    topology,
                    (fc_arc){at, neighbour(self, at, d, 1), rate_Bps, self->cable_latency_s},
                    self->cables);
        }
        fc_topology_add_switch(topology, "%s", name->str);
    }
}

const fc_topology_kind fc_topology_torus = {
    .name = "torus",
    .keys = {"torus", .rows = rows, .summary = "A torus of any number of dimensions."},
    .build = build,
    .next_arcs = next_arcs,
    .in_first_half = in_first_half,
};
