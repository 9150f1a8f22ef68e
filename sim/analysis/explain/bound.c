/* The physical lower bound on a point's time: what the wires alone, or the computation alone, need.
 */
#include "models/collective/collective.h"
#include "sim/analysis/explain/explain.h"

static double least_latency_s(const fc_link *link)
{
    double least_s = INFINITY;
    for (int i = 0; i < link->range_count; i++)
        least_s = MIN(least_s, link->ranges[i].latency_s);
    return least_s;
}

/* The time that any algorithm needs on the NICs or, on one node, on a rank's link. Unless switches
 * reduce, an allreduce moves 2(N - 1)/N of its vector through each (Patarasuk and Yuan, 2009).
 * Returns 0 where no bound is known, as when nodes have different amounts of data. A scale-up
 * domain counts as one node. */
static double collective_bound_s(const json_t *result, const fc_platform *platform)
{
    const char *name = fc_json_get_text(result, "collective");
    const fc_collective *collective = name ? fc_collective_find(name) : NULL;
    int ranks = (int)fc_json_get_number(result, "ranks"), nodes = fc_result_domains(result);
    const fc_link *link = nodes > 1 ? platform->link : platform->node.internal;
    if (!collective || collective->uneven || json_object_get(result, "group_ranks") || !link ||
        ranks % nodes || ranks == 1 ||
        (collective->before == FC_NOBODY && collective->size != FC_SIZE_NONE && nodes != ranks))
        return 0;
    fc_collective_id id = fc_collective_id_of(collective);
    int sides = nodes > 1 ? nodes : ranks;
    double bytes =
        fc_collective_least_bytes(collective, ranks, nodes, fc_json_get_number(result, "bytes"));
    if (id == FC_ALLREDUCE && !(nodes > 1 ? platform->sharp : platform->node.nvls))
        bytes *= 2.0 * (sides - 1) / sides;
    double packet = (double)link->mtu_bytes,
           wire_bytes =
               packet > 0 ? bytes * (1 + (double)link->packet_overhead_bytes / packet) : bytes;
    double nics = platform->node.nics * fc_json_get_number(result, "nodes") / nodes,
           wire_s = wire_bytes /
                    (link->bandwidth_Bps *
                     (nodes > 1 ? nics : fc_node_internal_share(&platform->node, ranks - 1)));
    return id == FC_STREAM ? wire_s : wire_s + least_latency_s(link);
}

void fc_explain_bound(const fc_point *point, const fc_platform *platform)
{
    json_t *result = point->result;
    double time_s = fc_json_get_number(result, "time_s"),
           wires_s = collective_bound_s(result, platform);
    const char *cause =
        wires_s > 0 ? "the wires under any algorithm" : "the bytes of the busiest NIC";
    double bound_s = wires_s > 0 ? wires_s : fc_json_get_number(result, "nic_load") * time_s;
    if (fc_json_get_number(result, "least_compute_s") > bound_s) {
        bound_s = fc_json_get_number(result, "least_compute_s");
        cause = "the computation of the busiest rank";
    }
    json_object_del(result, "least_compute_s");
    json_object_del(result, "nic_load");
    if (bound_s > 0)
        json_object_update_new(result,
                               json_pack("{sfsssf}", "lower_bound_s", bound_s, "lower_bound_from",
                                         cause, "over_lower_bound", time_s / bound_s));
}
