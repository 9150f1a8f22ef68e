/* The physical limit on a measured time. */
#include "validate/diagnose/ceiling.h"

#include "base/limits.h"
#include "base/names.h"
#include "models/collective/layout.h"
#include "models/link/transport.h"
#include "sim/study/ranges.h"

static const double ROUNDING = 1e-3;

fc_link *fc_ceiling_preset(fc_diagnostics *diagnostics, const char *name)
{
    g_autoptr(fc_value) value = fc_value_scalar(name, FC_NOWHERE);
    fc_link *link = fc_link_read(diagnostics, value);
    if (link)
        fc_transport_apply(diagnostics, NULL, link);
    return link;
}

/* A calibration fits the bandwidth that the machine reached, which is no limit of its hardware. */
static double wire_rate(const fc_link *link, bool is_fitted)
{
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_link) preset = is_fitted ? fc_ceiling_preset(&quiet, link->name) : NULL;
    return MAX(link->bandwidth_Bps, preset ? preset->bandwidth_Bps : 0) *
           (double)FC_MAX_MESSAGE_BYTES / fc_link_wire_bytes(link, FC_MAX_MESSAGE_BYTES);
}

/* What the algorithm that was simulated sends through the ceiling, which may be more than it must.
 */
static double bytes_as_simulated(const json_t *result, const fc_collective *collective,
                                 const fc_platform *platform)
{
    double nodes = fc_json_get_number(result, "nodes");
    bool is_internal = fc_result_domains(result) == 1;
    /* The pairs of a ping-pong keep in step, and so all send in the same direction. */
    if (collective && collective->paired)
        return is_internal ? 0
                           : fc_json_get_number(result, "bytes") *
                                 fc_json_get_number(result, "ranks") / nodes;
    if (!is_internal)
        return fc_json_get_number(result, "network_bytes") / nodes;
    return platform->node.nvls
               ? 0
               : fc_json_get_number(result, "busbw_Bps") * fc_json_get_number(result, "time_s");
}

fc_ceiling fc_ceiling_of_link(const fc_point *point, const fc_platform *platform, double measured_s,
                              bool is_fitted)
{
    const json_t *result = point->result;
    const char *name = fc_json_get_text(result, "collective");
    const fc_collective *collective =
        name && !json_object_get(result, "group_ranks") ? fc_collective_find(name) : NULL;
    int ranks = (int)fc_json_get_number(result, "ranks"),
        nodes = (int)fc_json_get_number(result, "nodes"), domains = fc_result_domains(result);
    const fc_link *link = domains > 1 ? platform->link : platform->node.internal;
    fc_ceiling ceiling = {.is_internal = domains == 1};
    /* Shared memory has no rated speed. */
    if (!link || (domains == 1 && !fc_link_joins_gpus(link)))
        return ceiling;
    /* NCCL may also use the NICs of idle GPUs. They count only if the time shows that it did. */
    int senders = collective == &fc_collectives[FC_SENDRECV] ? 1 : fc_divide_up(ranks, nodes),
        own_nics = MAX(platform->node.stripes,
                       json_object_get(result, "protocol")
                           ? fc_divide_up(platform->node.nics, platform->node.ranks)
                           : 1),
        nics = domains == 1 ? 1 : MIN(platform->node.nics, senders * own_nics);
    double share = domains == 1 ? fc_node_internal_share(&platform->node, ranks - 1) : 1;
    ceiling.rate_Bps = nics * share * wire_rate(link, is_fitted);
    ceiling.bytes = collective ? fc_collective_least_bytes(collective, ranks, domains,
                                                           fc_json_get_number(result, "bytes")) /
                                     (domains > 1 ? (double)nodes / domains : 1)
                               : 0;
    double fastest_s = MIN(fc_json_get_number(result, "time_s"), measured_s);
    if (domains > 1 && json_object_get(result, "protocol") &&
        ceiling.bytes > ceiling.rate_Bps * fastest_s) {
        ceiling.rate_Bps *= (double)platform->node.nics / nics;
        nics = platform->node.nics;
    }
    /* A time that is too short for the simulated bytes was that of a thriftier algorithm. */
    double predicted_s = fc_json_get_number(result, "time_s"),
           simulated = bytes_as_simulated(result, collective, platform);
    if (simulated <= ceiling.rate_Bps * fastest_s)
        ceiling.bytes = MAX(ceiling.bytes, simulated);
    /* A correction can take a prediction beyond it, and then it is no ceiling. */
    if (ceiling.bytes > ceiling.rate_Bps * predicted_s * (1 + ROUNDING))
        ceiling.bytes = 0;
    g_autofree char *base =
        g_path_get_basename(strcmp(link->name, "custom") != 0 ? link->name : "link");
    if (ceiling.bytes > 0 && share < 1)
        g_snprintf(ceiling.name.text, sizeof ceiling.name.text, "%d/%d of %.20s", ranks - 1,
                   platform->node.ranks - 1, base);
    else if (ceiling.bytes > 0)
        g_snprintf(ceiling.name.text, sizeof ceiling.name.text, "%d x %.24s", nics, base);
    return ceiling;
}

fc_ceiling fc_ceiling_of(const fc_point *point, const fc_platform *platform, double measured_s)
{
    const char *key = fc_result_domains(point->result) > 1 ? "network.link.bandwidth"
                                                           : "nodes.internal.bandwidth";
    return fc_ceiling_of_link(point, platform, measured_s,
                              fc_value_get(point->platform, "calibration") &&
                                  !fc_point_changes(point, key));
}
