/* Reads curves of measured collectives, and finds a call's time between or beyond them. */
#include "models/platform/primitives.h"

#include <math.h>

#include "base/limits.h"
#include "models/platform/platform.h"

/* Below this size, a time hardly depends on it. */
enum { SMALL_BYTES = 64 };

typedef struct {
    fc_primitive of;
    uint64_t least_bytes, most_bytes;
    GArray *lines; /* fc_link_range, of which the latency and its part for each byte are used */
} curve;

static void clear_curve(void *one)
{
    g_array_unref(((curve *)one)->lines);
}

static const fc_key line_rows[] = {{"from", FC_KEY_SIZE, "0", FC_FIELD(fc_link_range, from_bytes),
                                    .meaning = "The smallest size on this line"},
                                   {"time", FC_KEY_TIME, "0s", FC_FIELD(fc_link_range, latency_s),
                                    .meaning = "The time for each call"},
                                   {"per_byte", FC_KEY_TIME_PER_BYTE, "0s",
                                    FC_FIELD(fc_link_range, latency_s_per_byte),
                                    .meaning = "The further time for each byte"},
                                   {0}};
static const fc_key_table line_keys = {"line", "a line", line_rows,
                                       .summary = "A straight piece of a measured curve."};

static const fc_key curve_rows[] = {
    {"collective", FC_KEY_TEXT, .required = "allreduce", .list_choices = fc_collective_names,
     .meaning = "What was measured"},
    {"nodes", FC_KEY_INT, FC_FIELD(curve, of.nodes), .required = "2", .least = 1,
     .most = FC_MAX_RANKS, .meaning = "On how many nodes"},
    {"ranks", FC_KEY_INT, FC_FIELD(curve, of.ranks), .required = "16", .least = 2,
     .most = FC_MAX_RANKS, .meaning = "On how many ranks"},
    {"library", FC_KEY_CHOICE, "mpi", FC_FIELD(curve, of.under_nccl), .choices = "mpi nccl",
     .meaning = "Under which kind of library"},
    {"up_to", FC_KEY_SIZE, FC_FIELD(curve, most_bytes), .default_text = "no limit",
     .meaning = "The largest measured size"},
    {"lines", FC_KEY_MAPPING, .shape = FC_LIST_ONLY, .table = &line_keys,
     .meaning = "Its straight pieces, at least one, in order of `from`"},
    {0}};
const fc_key_table fc_primitive_keys = {
    "primitive", "a primitive", curve_rows,
    .summary = "The measured curve of a collective, for the link model "
               "[`primitives`](programs.md#primitives). `fabricast calibrate` writes these."};

static curve read_curve(fc_diagnostics *diagnostics, const fc_value *map)
{
    curve self = {.most_bytes = FC_MAX_MESSAGE_BYTES,
                  .lines = g_array_new(FALSE, FALSE, sizeof(fc_link_range))};
    fc_keys_read(diagnostics, map, &fc_primitive_keys, &self);
    const fc_value *name = fc_value_get(map, "collective"),
                   *lines = fc_read_list(diagnostics, map, "lines");
    const fc_collective *collective = name ? fc_collective_read(diagnostics, name) : NULL;
    if (collective)
        self.of.collective = fc_collective_id_of(collective);
    if (fc_value_count(lines) == 0)
        fc_fail(diagnostics, map->at,
                "give a primitive 'lines: [{from: 8, time: 3us, per_byte: 0.1ns}]'");
    for (guint i = 0; i < fc_value_count(lines); i++) {
        const fc_value *item = fc_value_item(lines, i);
        fc_link_range line = {0};
        fc_keys_read(diagnostics, item, &line_keys, &line);
        if (i && line.from_bytes <= g_array_index(self.lines, fc_link_range, i - 1).from_bytes)
            fc_fail(diagnostics, item->at, "give the lines in order of 'from'");
        if (i == 0) {
            self.least_bytes = line.from_bytes;
            line.from_bytes = 0;
        }
        g_array_append_val(self.lines, line);
    }
    return self;
}

static double time_on(const curve *self, uint64_t bytes)
{
    const fc_link_range *line = &g_array_index(self->lines, fc_link_range, self->lines->len - 1);
    while (line->from_bytes > bytes)
        line--;
    return fc_link_latency_s(line, bytes);
}

/* How much two calls differ in anything but their number of nodes: 0 for equal ranks on a node, and
 * infinite if one says nothing about the other, as a ping-pong inside a node about one between
 * nodes. */
static double dissimilarity(fc_primitive a, fc_primitive b)
{
    enum { OTHER_LINKS = 100 };
    bool same_links = (a.nodes == 1) == (b.nodes == 1);
    if (a.collective != b.collective || a.under_nccl != b.under_nccl ||
        (!same_links && a.collective == FC_PINGPONG))
        return INFINITY;
    return !same_links    ? OTHER_LINKS
           : a.nodes == 1 ? 0
                          : fabs(log((double)a.ranks * b.nodes / ((double)b.ranks * a.nodes)));
}

/* Among the curves most similar to a call, finds the nearest with no more ranks and the nearest
 * with no fewer. Returns their dissimilarity. */
static double find_neighbours(const fc_primitives *self, fc_primitive call, const curve **below,
                              const curve **above)
{
    double least = INFINITY;
    for (guint i = 0; i < self->curves->len; i++)
        least = MIN(least, dissimilarity(g_array_index(self->curves, curve, i).of, call));
    for (guint i = 0; isfinite(least) && i < self->curves->len; i++) {
        const curve *one = &g_array_index(self->curves, curve, i);
        if (dissimilarity(one->of, call) != least)
            continue;
        if (one->of.ranks <= call.ranks && (!*below || one->of.ranks >= (*below)->of.ranks))
            *below = one;
        if (one->of.ranks >= call.ranks && (!*above || one->of.ranks <= (*above)->of.ranks))
            *above = one;
    }
    return least;
}

/* Scales a time to other ranks as the best algorithms do: the time of an empty call grows with log
 * P, and the rest with the data that a rank moves. */
static double extrapolate_time(const curve *known, int ranks, uint64_t bytes)
{
    double time_s = time_on(known, bytes), empty_s = MIN(time_on(known, 0), time_s),
           growth = (ranks - 1.0) / (known->of.ranks - 1.0);
    if (fc_collectives[known->of.collective].size != FC_SIZE_BLOCK)
        growth *= (double)known->of.ranks / ranks;
    return empty_s * log(ranks) / log(known->of.ranks) + (time_s - empty_s) * growth;
}

static bool covers(const curve *self, uint64_t bytes)
{
    return bytes <= self->most_bytes && MAX(bytes, SMALL_BYTES) >= self->least_bytes;
}

static void note_use(const fc_primitives *self, const curve *one)
{
    if (one && self->is_curve_used)
        self->is_curve_used[one - &g_array_index(self->curves, curve, 0)] = true;
}

double fc_primitives_time_s(fc_diagnostics *diagnostics, const fc_primitives *self,
                            fc_primitive call, uint64_t bytes, bool *extrapolated)
{
    const curve *below = NULL, *above = NULL;
    double difference = find_neighbours(self, call, &below, &above);
    if (!below && !above && fc_collectives[call.collective].uneven) {
        call.collective = call.collective == FC_ALLGATHERV ? FC_ALLGATHER : FC_ALLTOALL;
        difference = find_neighbours(self, call, &below, &above);
    }
    const char *name = fc_collectives[call.collective].name;
    const curve *nearest = below ? below : above;
    if (!nearest) {
        fc_fail(diagnostics, FC_NOWHERE,
                "the platform has no measured curve of %s%s under %s; calibrate it on a log "
                "of that, or use the link model flow",
                name,
                call.collective != FC_PINGPONG ? ""
                : call.nodes == 1              ? " inside a node"
                                               : " between nodes",
                call.under_nccl ? "NCCL" : "MPI");
        return 0;
    }
    note_use(self, below);
    note_use(self, above);
    const char *beyond = !below || !above                                 ? "numbers of ranks"
                         : difference > 0                                 ? "ranks on a node"
                         : !covers(below, bytes) || !covers(above, bytes) ? "sizes"
                                                                          : NULL;
    if (beyond) {
        *extrapolated = true;
        fc_warn(diagnostics, FC_NOWHERE, "%s is extrapolated beyond the measured %s", name, beyond);
    }
    if (!below || !above || below->of.ranks == above->of.ranks)
        return extrapolate_time(nearest, call.ranks, bytes);
    double share =
        log((double)call.ranks / below->of.ranks) / log((double)above->of.ranks / below->of.ranks);
    return pow(time_on(below, bytes), 1 - share) * pow(time_on(above, bytes), share);
}

/* Gives a link the times of the measured ping-pong on 1 or 2 nodes. The time for each byte becomes
 * a bandwidth, so that the messages of one NIC take turns. */
static void replace_link(const fc_primitives *self, fc_link *base, int nodes, fc_link **replaced)
{
    const curve *below = NULL, *above = NULL;
    find_neighbours(self, (fc_primitive){FC_PINGPONG, nodes, 2, false}, &below, &above);
    if (!base || !below)
        return;
    fc_link *link = g_realloc(base, sizeof *link + below->lines->len * sizeof *link->ranges);
    *link = (fc_link){.name = link->name,
                      .family = link->family,
                      .description = link->description,
                      .transport = link->transport,
                      .bandwidth_Bps = link->bandwidth_Bps,
                      .eager_limit_bytes = UINT64_MAX,
                      .protocol = FC_PROTOCOL_EAGER,
                      .is_priced = true,
                      .over_sockets = link->over_sockets,
                      .range_count = (int)below->lines->len};
    for (int i = 0; i < link->range_count; i++) {
        fc_link_range line = g_array_index(below->lines, fc_link_range, i);
        link->ranges[i] = (fc_link_range){.from_bytes = line.from_bytes,
                                          .latency_s = line.latency_s + line.latency_s_per_byte,
                                          .bandwidth_Bps = 1 / line.latency_s_per_byte};
    }
    *replaced = link;
}

void fc_primitives_read(fc_diagnostics *diagnostics, const fc_value *tree, fc_platform *platform)
{
    const fc_value *list = fc_read_list(diagnostics, tree, "primitives");
    fc_primitives *self = &platform->primitives;
    self->curves = g_array_new(FALSE, FALSE, sizeof(curve));
    g_array_set_clear_func(self->curves, clear_curve);
    for (guint i = 0; i < fc_value_count(list) && fc_is_ok(diagnostics); i++) {
        curve one = read_curve(diagnostics, fc_value_item(list, i));
        g_array_append_val(self->curves, one);
    }
    self->are_used = fc_read_bool(diagnostics, tree, FC_PRIMITIVES_IN_USE, false);
    if (self->are_used && self->curves->len == 0)
        fc_fail(diagnostics, fc_value_get(tree, FC_PRIMITIVES_IN_USE)->at,
                "the platform %s has no measured curves; 'fabricast calibrate' stores them",
                platform->name);
    if (!self->are_used || !fc_is_ok(diagnostics))
        return;
    replace_link(self, platform->link, 2, &platform->link);
    replace_link(self, platform->node.internal, 1, &platform->node.internal);
    platform->node.stripes = 1;
}

void fc_primitives_clear(fc_primitives *self)
{
    g_clear_pointer(&self->curves, g_array_unref);
}
