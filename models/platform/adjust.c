/* A platform's `adjust`: factors on its bandwidths and latencies, to ask "what if". */
#include "models/platform/adjust.h"

#include "models/link/measured.h"

static bool scale(double *figure, double factor)
{
    *figure *= factor;
    return *figure > 0;
}

static bool scale_rates(fc_link *link, double factor)
{
    if (link)
        fc_link_change_wire(link, factor * link->bandwidth_Bps, link->own.latency_s);
    return link;
}

/* Scales the wire's latency. What a range has above that is the software's, and does not change. */
static bool scale_latencies(fc_link *link, double factor)
{
    if (!link)
        return false;
    fc_link_change_wire(link, link->bandwidth_Bps, factor * link->own.latency_s);
    for (int i = 0; i < link->range_count; i++)
        if (link->ranges[i].latency_s_per_byte == link->own.latency_s_per_byte)
            link->ranges[i].latency_s_per_byte *= factor;
    return scale(&link->own.latency_s_per_byte, factor) || link->own.latency_s > 0;
}

static bool scale_overheads(fc_link *link, double factor)
{
    bool has_any = false;
    for (int i = 0; link && i < link->range_count; i++) {
        has_any |= scale(&link->ranges[i].send_overhead_s, factor);
        has_any |= scale(&link->ranges[i].receive_overhead_s, factor);
        has_any |= scale(&link->ranges[i].overhead_s_per_byte, factor);
    }
    return has_any;
}

static bool uplink_bandwidth(fc_platform *platform, double factor)
{
    fc_graph *graph = platform->topology->graph;
    for (int i = 0; i < graph->arc_count; i++)
        graph->arcs[i].bandwidth_Bps *= factor;
    return graph->arc_count > 0;
}

static bool network_bandwidth(fc_platform *platform, double factor)
{
    fc_topology *topology = platform->topology;
    topology->nic_Bps *= factor;
    for (int port = 0; topology->port_Bps && port < topology->port_count; port++)
        topology->port_Bps[port] *= factor;
    topology->backplane_Bps *= factor;
    uplink_bandwidth(platform, factor);
    return scale_rates(platform->link, factor);
}

static bool internal_bandwidth(fc_platform *platform, double factor)
{
    return scale_rates(platform->node.internal, factor) && platform->node.ranks > 1;
}

static bool pcie_bandwidth(fc_platform *platform, double factor)
{
    return scale_rates(platform->node.pcie, factor);
}

static bool memory_bandwidth(fc_platform *platform, double factor)
{
    bool has_caches = scale(&platform->node.cached_Bps, factor);
    return scale(&platform->node.memory_Bps, factor) || has_caches;
}

static bool disk_bandwidth(fc_platform *platform, double factor)
{
    return scale(&platform->node.disk_Bps, factor);
}

static bool reduction_rate(fc_platform *platform, double factor)
{
    return scale(&platform->node.work.reduction_Bps, factor);
}

static bool copy_rate(fc_platform *platform, double factor)
{
    return scale(&platform->node.work.copy_Bps, factor);
}

static bool network_latency(fc_platform *platform, double factor)
{
    return scale_latencies(platform->link, factor);
}

static bool hop_latency(fc_platform *platform, double factor)
{
    fc_graph *graph = platform->topology->graph;
    bool has_any = scale(&platform->link->hop_latency_s, factor);
    for (int i = 0; i < graph->arc_count; i++)
        has_any |= scale(&graph->arcs[i].delay_s, factor);
    return has_any;
}

static bool internal_latency(fc_platform *platform, double factor)
{
    return scale_latencies(platform->node.internal, factor) && platform->node.ranks > 1;
}

static bool nccl_latency(fc_platform *platform, double factor)
{
    platform->library.nccl_latency_factor *= factor;
    return platform->library.kind == FC_NCCL;
}

static bool overhead(fc_platform *platform, double factor)
{
    bool has_any = scale_overheads(platform->node.internal, factor);
    return scale_overheads(platform->link, factor) || has_any;
}

/* The key, which also names its function above; what it multiplies; and whether that is a rate. */
#define ADJUSTMENTS(ROW)                                                                           \
    ROW(network_bandwidth, "the network's bandwidth", true)                                        \
    ROW(uplink_bandwidth, "the bandwidth between switches", true)                                  \
    ROW(internal_bandwidth, "the bandwidth inside nodes", true)                                    \
    ROW(pcie_bandwidth, "PCIe's bandwidth", true)                                                  \
    ROW(memory_bandwidth, "the nodes' memory bandwidth", true)                                     \
    ROW(disk_bandwidth, "the disks' bandwidth", true)                                              \
    ROW(reduction_rate, "the rate of reduction", true)                                             \
    ROW(copy_rate, "the rate of copies in memory", true)                                           \
    ROW(network_latency, "the network's latency", false)                                           \
    ROW(hop_latency, "the latency of switches and cables", false)                                  \
    ROW(internal_latency, "the latency inside nodes", false)                                       \
    ROW(nccl_latency, "NCCL's own latencies", false)                                               \
    ROW(overhead, "the software overhead of messages", false)

#define ADJUSTMENT(key, subject, is_rate) {#key, subject, is_rate, key},
const fc_adjustment fc_adjustments[] = {ADJUSTMENTS(ADJUSTMENT){0}};

#define KEY(key, subject, is_rate) {#key, FC_KEY_NUMBER, "1", .meaning = "Multiplies " subject},
static const fc_key rows[] = {
    {"added_latency", FC_KEY_TIME, "0", .meaning = "Added to every message between nodes"},
    ADJUSTMENTS(KEY){0}};
const fc_key_table fc_adjust_keys = {
    "adjust", "adjust", rows,
    .summary = "Factors on a platform's figures, whichever presets they came from. On a calibrated "
               "link, a factor changes the wire and keeps the measured software costs."};

void fc_adjust_apply(fc_diagnostics *diagnostics, const fc_value *map, fc_platform *platform)
{
    static const double LARGEST_FACTOR = 1e6;
    if (!map || !fc_keys_check(diagnostics, map, &fc_adjust_keys))
        return;
    for (const fc_adjustment *row = fc_adjustments; row->key; row++) {
        double factor = fc_read_quantity(diagnostics, map, row->key, fc_parse_number, 1);
        if (factor > LARGEST_FACTOR || (row->is_rate && factor < 1 / LARGEST_FACTOR))
            fc_fail(diagnostics, fc_value_get(map, row->key)->at,
                    "a factor lies within a million of 1; write one such as 2 or 0.5");
        else if (!row->scale(platform, 1))
            fc_read_unused(diagnostics, map, row->key, "on a platform that has none");
        else
            row->scale(platform, factor);
    }
    double added_s = fc_read_quantity(diagnostics, map, "added_latency", fc_parse_time, 0);
    for (int i = 0; i < platform->link->range_count; i++)
        platform->link->ranges[i].latency_s += added_s;
}
