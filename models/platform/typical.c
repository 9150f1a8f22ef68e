/* Lays the typical costs of MPI under a platform's own figures. */
#include "models/platform/typical.h"

#include <math.h>

#include "base/catalogue.h"
#include "base/names.h"
#include "models/platform/platform.h"

#define BUILT_IN "measured-clusters"

/* The measured nodes have about this many cores. A platform with fewer ranks on a node is more
 * likely to leave cores idle than to have so small a node. */
enum { FEWEST_CORES = 32 };

/* MPI must find out which memory a buffer is in, and copy a small message between the GPU and the
 * host. On ABCI's V100s that took a ping-pong of 8 B from 0.87 us to 2.38 us
 * (github.com/aistabci/abci2.0benchmark). */
static const double DEVICE_OVERHEAD_S = 0.75e-6;

#define KEY(id, key, type, text)                                                                   \
    {#key, type, FC_FIELD(fc_typical, costs[FC_TYPICAL_##id]), .meaning = (text)},
static const fc_key cost_rows[] = {FC_TYPICAL_COSTS(KEY){0}};
static const fc_key_table cost_keys = {.rows = cost_rows};

static const fc_key rows[] = {
    {"preset", FC_KEY_TEXT, .default_text = "`" BUILT_IN "`", .choices = BUILT_IN " none",
     .meaning = "A file of such costs, or `none` for the bare presets"},
    {FC_INCLUDE(cost_keys), FC_SAME_STRUCT, .default_text = "the preset's"},
    {"nccl", FC_KEY_MAPPING, .table = &fc_nccl_cost_keys, .default_text = "the preset's",
     .meaning = "NCCL's costs, by the GPU's architecture and the network's software"},
    {"spreads", FC_KEY_NUMBER, .shape = FC_BY_NAME,
     .meaning = "For each cost, the factor by which a machine usually differs from it: one "
                "standard deviation. A [calibration](calibration.md#method) uses it"},
    {FC_INCLUDE(fc_file_keys)},
    {0}};
const fc_key_table fc_typical_keys = {"typical",
                                      "typical",
                                      rows,
                                      .may_be_name = true,
                                      .presets = FC_TYPICAL_FOLDER,
                                      .summary = "The [typical costs](platforms.md#typical-costs) "
                                                 "of MPI and NCCL on the measured clusters."};

const fc_key *fc_typical_key(fc_typical_cost cost)
{
    return &cost_rows[cost];
}

int fc_typical_cores(int ranks_per_node)
{
    return MAX(ranks_per_node, FEWEST_CORES);
}

static void read_spreads(fc_diagnostics *diagnostics, const fc_value *map, const fc_key *keys,
                         double *spreads)
{
    for (int i = 0; keys[i].name; i++) {
        double factor =
            fc_read_quantity(diagnostics, map, keys[i].name, fc_parse_number, exp(spreads[i]));
        spreads[i] = log(MAX(factor, 1));
    }
}

static void read_costs(fc_diagnostics *diagnostics, const fc_value *value, fc_typical *typical)
{
    g_autoptr(fc_value) map = fc_preset_expand(diagnostics, value, &fc_typical_keys);
    fc_keys_fill(diagnostics, map, &fc_typical_keys, typical);
    const fc_value *nccl = fc_value_get(map, "nccl"), *spreads = fc_value_get(map, "spreads");
    if (nccl && fc_keys_check(diagnostics, nccl, &fc_nccl_cost_keys)) {
        fc_nccl_check_costs(diagnostics, nccl);
        g_autoptr(fc_value) earlier = typical->nccl;
        typical->nccl = fc_value_merge(earlier, nccl);
    }
    static const fc_key spread_rows[] = {
        {FC_INCLUDE(cost_keys)}, {FC_INCLUDE(fc_nccl_cost_keys)}, {0}};
    fc_keys_check(diagnostics, spreads, &(fc_key_table){.what = "spreads", .rows = spread_rows});
    read_spreads(diagnostics, spreads, cost_rows, typical->spreads);
    read_spreads(diagnostics, spreads, fc_nccl_cost_keys.rows, typical->nccl_spreads);
}

/* A fit is relative to the costs that it was made with, so a calibrated platform has none unless it
 * names their preset. */
static fc_typical read_typical(fc_diagnostics *diagnostics, const fc_value *tree)
{
    const fc_value *given = fc_value_get(tree, "typical"),
                   *name = given ? fc_keys_read_name(diagnostics, given, &fc_typical_keys) : NULL;
    fc_typical typical = {.is_on = name ? !fc_name_equal(name->text, "none")
                                        : !fc_value_get(tree, "calibration")};
    if (!typical.is_on)
        return typical;
    g_autofree char *path = fc_catalogue_find(FC_TYPICAL_FOLDER, BUILT_IN);
    g_autoptr(fc_value) built_in = fc_value_scalar(path ? path : BUILT_IN, FC_NOWHERE);
    read_costs(diagnostics, built_in, &typical);
    if (name) /* NCCL's cases that another preset leaves out keep their estimates */
        g_clear_pointer(&typical.nccl, fc_value_unref);
    if (given)
        read_costs(diagnostics, given, &typical);
    return typical;
}

/* `costs` from a size on, with the typical figures in place of those that the preset estimates. */
static fc_link_range range_with(const fc_link *link, fc_link_range costs, uint64_t from_bytes,
                                double overhead_factor, double overhead_s_per_byte)
{
    costs.from_bytes = from_bytes;
    if (link->estimates & FC_ESTIMATES_OVERHEAD) {
        costs.send_overhead_s += (overhead_factor - 1) * link->own.send_overhead_s;
        costs.receive_overhead_s += (overhead_factor - 1) * link->own.receive_overhead_s;
    }
    if (link->estimates & FC_ESTIMATES_OVERHEAD_PER_BYTE)
        costs.overhead_s_per_byte = overhead_s_per_byte + link->added_transport.overhead_s_per_byte;
    return costs;
}

static void set_ranges(fc_link **link, const fc_link_range *ranges, int count)
{
    *link = g_realloc(*link, sizeof **link + count * sizeof *ranges);
    memcpy((*link)->ranges, ranges, count * sizeof *ranges);
    (*link)->range_count = count;
}

static void cover_network(const double *typical, fc_link **link)
{
    const fc_link *old = *link;
    fc_link_range base = old->ranges[0], ranges[4];
    if (old->estimates & FC_ESTIMATES_LATENCY)
        base.latency_s += (typical[FC_TYPICAL_LATENCY_FACTOR] - 1) *
                          (base.latency_s - old->added_transport.latency_s);
    fc_link_range small = range_with(old, base, 0, typical[FC_TYPICAL_INLINE_OVERHEAD_FACTOR],
                                     typical[FC_TYPICAL_INLINE_OVERHEAD_PER_BYTE]),
                  eager =
                      range_with(old, base, FC_INLINE_BYTES, typical[FC_TYPICAL_OVERHEAD_FACTOR],
                                 typical[FC_TYPICAL_EAGER_OVERHEAD_PER_BYTE]),
                  large = range_with(old, base, old->eager_limit_bytes + 1,
                                     typical[FC_TYPICAL_OVERHEAD_FACTOR], 0);
    fc_link_range pipelined = large;
    pipelined.from_bytes = FC_PIPELINED_BYTES;
    pipelined.latency_s += typical[FC_TYPICAL_EAGER_ADDED_LATENCY];
    eager.latency_s += typical[FC_TYPICAL_EAGER_ADDED_LATENCY];
    large.latency_s += typical[FC_TYPICAL_RENDEZVOUS_ADDED_LATENCY];

    if (old->estimates & FC_ESTIMATES_LATENCY_PER_BYTE) {
        small.latency_s_per_byte = typical[FC_TYPICAL_INLINE_LATENCY_PER_BYTE];
        eager.latency_s_per_byte = typical[FC_TYPICAL_EAGER_LATENCY_PER_BYTE];
        pipelined.latency_s += FC_PIPELINED_BYTES * eager.latency_s_per_byte;
    }
    int count = 0;
    ranges[count++] = small;
    if (old->eager_limit_bytes >= eager.from_bytes)
        ranges[count++] = eager;
    if (old->eager_limit_bytes >= pipelined.from_bytes)
        ranges[count++] = pipelined;
    if (old->eager_limit_bytes < UINT64_MAX)
        ranges[count++] = large;
    set_ranges(link, ranges, count);
}

static void cover_shared_memory(const double *typical, fc_link **link)
{
    const fc_link *old = *link;
    fc_link_range base = old->ranges[0];
    if (old->estimates & FC_ESTIMATES_LATENCY)
        base.latency_s = typical[FC_TYPICAL_SHM_LATENCY];
    fc_link_range ranges[] = {
        range_with(old, base, 0, 1, typical[FC_TYPICAL_SHM_EAGER_PER_BYTE]),
        range_with(old, base, old->eager_limit_bytes + 1, 1, typical[FC_TYPICAL_SHM_PER_BYTE])};
    set_ranges(link, ranges, old->eager_limit_bytes < UINT64_MAX ? 2 : 1);
}

static void cover_node(const double *typical, const fc_value *given, fc_node *node)
{
    int cores = fc_typical_cores(node->ranks);
    if (!fc_value_get(given, "busy_overhead"))
        node->busy_overhead_s = typical[FC_TYPICAL_BUSY_OVERHEAD] * (node->ranks - 2) / (cores - 2);
    if (!fc_value_get(given, "memory_bandwidth"))
        node->memory_Bps = cores * typical[FC_TYPICAL_MEMORY_PER_CORE];
    node->cached_follows_memory = !fc_value_get(given, "cached_bandwidth");
    if (node->cached_follows_memory)
        node->cached_Bps = typical[FC_TYPICAL_CACHED_FACTOR] * node->memory_Bps;
}

/* The clusters were measured with buffers in host memory, over RDMA and shared memory. */
void fc_typical_apply(fc_diagnostics *diagnostics, const fc_value *tree, fc_platform *platform)
{
    platform->typical = read_typical(diagnostics, tree);
    fc_node *node = &platform->node;
    fc_typical *typical = &platform->typical;
    typical->suits_device = platform->link->is_built_in && node->device.is_gpu &&
                            !fc_value_at(tree, "nodes.device_overhead");
    if (typical->is_on && typical->suits_device)
        node->device_overhead_s = DEVICE_OVERHEAD_S;
    if (node->device_buffers || !fc_is_ok(diagnostics) ||
        (!typical->is_on && fc_value_get(tree, "calibration")))
        return;
    const fc_link *network = platform->link, *internal = node->internal;
    typical->suits_network =
        network->is_built_in && !fc_link_has_ranges(network) && !network->over_sockets;
    typical->suits_node =
        internal && internal->is_built_in && fc_name_equal(internal->family, "memory");
    if (!typical->is_on)
        return;
    if (typical->suits_network)
        cover_network(typical->costs, &platform->link);
    if (typical->suits_node && !fc_link_has_ranges(internal))
        cover_shared_memory(typical->costs, &node->internal);
    if (typical->suits_node && node->ranks > 2)
        cover_node(typical->costs, fc_value_get(tree, "nodes"), node);
}

fc_label fc_typical_text(fc_typical_cost cost, double value)
{
    fc_key_type type = cost_rows[cost].type;
    bool is_time = type == FC_KEY_TIME || type == FC_KEY_TIME_PER_BYTE,
         is_rate = type == FC_KEY_BANDWIDTH;
    fc_label label;
    g_ascii_formatd(label.text, sizeof label.text, "%.3g",
                    value * (is_time   ? 1e9
                             : is_rate ? 1e-9
                                       : 1));
    g_strlcat(label.text, is_time ? "ns" : is_rate ? "GB/s" : "", sizeof label.text);
    return label;
}

void fc_typical_write(const fc_typical *typical, fc_value **tree)
{
    const fc_value *given = fc_value_get(*tree, "typical");
    if (!typical->is_on)
        fc_value_set_text(tree, "typical", "none", FC_NOWHERE);
    else if (!fc_link_preset_of(given))
        fc_value_set_text(tree, "typical.preset", BUILT_IN, FC_NOWHERE);
    for (int i = 0; typical->is_on && i < FC_TYPICAL_COUNT; i++) {
        g_autofree char *key = g_strconcat("typical.", cost_rows[i].name, NULL);
        fc_value_set_text(tree, key, fc_typical_text(i, typical->costs[i]).text, FC_NOWHERE);
    }
}

/* A copy of a mapping by case without the entries of other architectures and networks. NULL if
 * nothing is left. */
static fc_value *entries_for(const fc_platform *platform, const fc_value *value)
{
    if (!value || !value->keys)
        return fc_value_ref(value);
    fc_value *kept = NULL;
    for (guint i = 0; i < fc_value_count(value); i++) {
        const char *name = fc_value_key(value, i)->text;
        int architecture = fc_name_index(name, FC_ARCHITECTURE_NAMES),
            stack = fc_name_index(name, FC_NETWORK_STACK_NAMES);
        if ((architecture >= 0 && architecture != (int)platform->node.device.architecture) ||
            (stack >= 0 && stack != (int)fc_network_stack_of(platform->link)))
            continue;
        g_autoptr(fc_value) entry = entries_for(platform, fc_value_item(value, i));
        if (entry)
            fc_value_set(&kept, name, entry);
    }
    return kept;
}

void fc_typical_write_nccl(const fc_platform *platform, fc_value **tree)
{
    g_autoptr(fc_value) own = entries_for(platform, platform->typical.nccl);
    if (own)
        fc_value_set(tree, "typical.nccl", own);
}
