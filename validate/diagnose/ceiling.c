/* The physical limit on a measured time. */
#include "validate/diagnose/ceiling.h"

#include "base/limits.h"
#include "base/names.h"
#include "models/collective/layout.h"
#include "models/link/transport.h"

fc_link *fc_ceiling_preset(fc_diagnostics *diagnostics, const char *name)
{
    g_autoptr(fc_value) value = fc_value_scalar(name, FC_NOWHERE);
    fc_link *link = fc_link_read(diagnostics, value);
    if (link)
        fc_transport_apply(diagnostics, NULL, link);
    return link;
}

static double wire_rate(const fc_link *link)
{
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_link) preset = fc_ceiling_preset(&quiet, link->name);
    return MAX(link->bandwidth_Bps, preset ? preset->bandwidth_Bps : 0) *
           (double)FC_MAX_MESSAGE_BYTES / fc_link_wire_bytes(link, FC_MAX_MESSAGE_BYTES);
}

fc_ceiling fc_ceiling_of(const fc_point *point)
{
    const json_t *result = point->result;
    const char *name = fc_json_get_text(result, "collective");
    const fc_collective *collective =
        name && !json_object_get(result, "group_ranks") ? fc_collective_find(name) : NULL;
    int ranks = (int)fc_json_get_number(result, "ranks"),
        nodes = (int)fc_json_get_number(result, "nodes"), domains = fc_result_domains(result);
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_platform) platform = fc_platform_read(&quiet, point->platform);
    const fc_link *link = domains > 1 ? platform->link : platform->node.internal;
    fc_ceiling ceiling = {.is_internal = domains == 1};
    /* Shared memory has no rated speed. */
    if (!link || (domains == 1 && !fc_link_joins_gpus(link)))
        return ceiling;
    int nics = domains == 1 ? 1
               : json_object_get(result, "protocol")
                   ? platform->node.nics
                   : MIN(platform->node.nics, fc_divide_up(ranks, nodes) * platform->node.stripes);
    double share = domains == 1 ? fc_node_internal_share(&platform->node, ranks - 1) : 1;
    ceiling.rate_Bps = nics * share * wire_rate(link);
    ceiling.bytes = collective ? fc_collective_least_bytes(collective, ranks, domains,
                                                           fc_json_get_number(result, "bytes")) /
                                     (domains > 1 ? (double)nodes / domains : 1)
                               : 0;
    /* The algorithm that ran may move more than the least. */
    if (!collective || !collective->paired)
        ceiling.bytes =
            MAX(ceiling.bytes, domains > 1 ? fc_json_get_number(result, "network_bytes") / nodes
                               : platform->node.nvls ? 0
                                                     : fc_json_get_number(result, "busbw_Bps") *
                                                           fc_json_get_number(result, "time_s"));
    g_autofree char *base =
        g_path_get_basename(strcmp(link->name, "custom") != 0 ? link->name : "link");
    if (ceiling.bytes > 0 && share < 1)
        g_snprintf(ceiling.name.text, sizeof ceiling.name.text, "%d/%d of %.20s", ranks - 1,
                   platform->node.ranks - 1, base);
    else if (ceiling.bytes > 0)
        g_snprintf(ceiling.name.text, sizeof ceiling.name.text, "%d x %.24s", nics, base);
    return ceiling;
}
