/* The hardware that NCCL's costs already include. */
#include "models/platform/nccl_hardware.h"

#include "base/limits.h"
#include "models/link/transport.h"
#include "models/platform/platform.h"

static const fc_key rows[] = {
    {"network_bandwidth", FC_KEY_BANDWIDTH, FC_FIELD(fc_nccl_hardware, network_Bps),
     .meaning = "The payload rate of a NIC"},
    {"internal_bandwidth", FC_KEY_BANDWIDTH, FC_FIELD(fc_nccl_hardware, internal_Bps),
     .meaning = "The payload rate of the link inside a node"},
    {"internal_latency", FC_KEY_TIME, FC_FIELD(fc_nccl_hardware, internal_latency_s),
     .meaning = "The latency of that link"},
    {"gap", FC_KEY_TIME, FC_FIELD(fc_nccl_hardware, gap_s),
     .meaning = "The least time between two messages of a NIC"},
    {"reduction_rate", FC_KEY_BANDWIDTH, FC_FIELD(fc_nccl_hardware, reduction_Bps),
     .meaning = "The bytes that a GPU adds up in a second"},
    {0}};
const fc_key_table fc_nccl_hardware_keys = {
    "fitted_on", "fitted_on", rows,
    .summary = "The hardware on which NCCL's costs were fitted. It is noted here when a setting "
               "[changes that hardware](calibration.md#changing-the-hardware)."};

bool fc_nccl_is_fitted(const fc_value *tree)
{
    return fc_value_get(tree, "nccl") && fc_value_get(tree, "calibration");
}

static fc_nccl_hardware hardware_of(const fc_link *network, const fc_node *node)
{
    const fc_link *internal = node->internal ? node->internal : network;
    return (fc_nccl_hardware){fc_link_wire_rate(network), fc_link_wire_rate(internal),
                              internal->own.latency_s,    network->own.gap_s,
                              node->work.reduction_Bps,   true};
}

fc_nccl_hardware fc_nccl_hardware_read(fc_diagnostics *diagnostics, const fc_value *tree,
                                       const fc_platform *platform)
{
    const fc_node *node = &platform->node;
    fc_nccl_hardware hardware = hardware_of(platform->link, node);
    if (!fc_nccl_is_fitted(tree))
        hardware = (fc_nccl_hardware){
            .internal_latency_s = node->internal ? node->internal->usual.latency_s : 0,
            .gap_s = platform->link->usual.gap_s,
            .reduction_Bps = fc_device_usual_work(&node->device).reduction_Bps};
    fc_keys_read(diagnostics, fc_value_at(tree, "nccl.fitted_on"), &fc_nccl_hardware_keys,
                 &hardware);
    return hardware;
}

fc_value *fc_nccl_hardware_note(const fc_value *tree)
{
    g_auto(fc_diagnostics) quiet = {0};
    const fc_value *link = fc_value_at(tree, "network.link"), *nodes = fc_value_get(tree, "nodes");
    g_autoptr(fc_link) network = link ? fc_link_read(&quiet, link) : NULL;
    if (!network)
        return NULL;
    fc_transport_apply(&quiet, fc_value_at(tree, "network.transport"), network);
    fc_node node = {0};
    fc_node_read(&quiet, nodes, fc_read_int(&quiet, nodes, "nics", 1, FC_MAX_NICS, FC_MAX_NICS),
                 NULL, &node);
    fc_nccl_hardware hardware = hardware_of(network, &node);
    fc_node_clear(&node);
    fc_value *note = NULL;
    fc_value_set_figure(&note, "network_bandwidth", hardware.network_Bps, "B/s");
    fc_value_set_figure(&note, "internal_bandwidth", hardware.internal_Bps, "B/s");
    fc_value_set_figure(&note, "internal_latency", hardware.internal_latency_s, "s");
    fc_value_set_figure(&note, "gap", hardware.gap_s, "s");
    if (hardware.reduction_Bps > 0)
        fc_value_set_figure(&note, "reduction_rate", hardware.reduction_Bps, "B/s");
    return note;
}
