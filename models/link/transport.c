/* Adds the headers and the software cost of a transport to a link. */
#include "models/link/transport.h"

#include "base/catalogue.h"
#include "base/names.h"

#define TRANSPORT_KEYS                                                                             \
    "preset rdma family mtu headers packet_overhead latency overhead overhead_per_byte "           \
    "description source version"

/* The transport's own headers travel inside the link's MTU, in the place of payload. */
static void add_headers(fc_diagnostics *diagnostics, const fc_value *map, fc_link *link)
{
    uint64_t header_bytes = fc_read_size(diagnostics, map, "headers", 0);
    uint64_t mtu_bytes = fc_read_size(diagnostics, map, "mtu", 0);
    if (link->mtu_bytes && (!mtu_bytes || link->mtu_bytes < mtu_bytes))
        mtu_bytes = link->mtu_bytes;
    if (mtu_bytes && mtu_bytes <= header_bytes)
        fc_fail(diagnostics, map->at, "the transport's headers fill the MTU; raise the MTU");
    else if (mtu_bytes)
        link->mtu_bytes = mtu_bytes - header_bytes;
    link->packet_overhead_bytes +=
        header_bytes + fc_read_size(diagnostics, map, "packet_overhead", 0);
}

/* Sockets have no remote memory: nothing is registered or read, and the CPU does the work. */
static void remove_rdma(fc_link *link)
{
    link->packet_overhead_bytes -= link->rdma_header_bytes;
    link->registration = (fc_registration){0};
    if (link->protocol == FC_PROTOCOL_READ)
        link->protocol = FC_PROTOCOL_WRITE;
}

static fc_transport_costs read_costs(fc_diagnostics *diagnostics, const fc_value *map)
{
    return (fc_transport_costs){
        fc_read_quantity(diagnostics, map, "latency", fc_parse_time, 0),
        fc_read_quantity(diagnostics, map, "overhead", fc_parse_time, 0),
        fc_read_quantity(diagnostics, map, "overhead_per_byte", fc_parse_time_per_byte, 0)};
}

static fc_value *expand(fc_diagnostics *diagnostics, const fc_value *value)
{
    return fc_catalogue_expand(diagnostics, FC_TRANSPORT_FOLDER, value, "transport",
                               TRANSPORT_KEYS);
}

/* Returns the transport's keys, or NULL after an error. */
static fc_value *read_transport(fc_diagnostics *diagnostics, const fc_value *value, fc_link *link)
{
    g_autoptr(fc_value) usual = fc_value_scalar(link->transport, FC_NOWHERE);
    g_autoptr(fc_value) named = fc_value_merge(usual, value);
    fc_value *map = expand(diagnostics, named);
    if (!map)
        return NULL;
    fc_read_version(diagnostics, map);
    g_free(link->transport);
    link->transport = fc_name_fold(fc_read_text(diagnostics, map, "preset", "custom"));
    const char *family = fc_read_text(diagnostics, map, "family", NULL);
    if (family && *link->family && !fc_name_equal(family, link->family))
        fc_warn(diagnostics, named->at, "the transport %s belongs on %s links, and %s is %s",
                link->transport, family, link->name, link->family);
    link->has_named_transport = fc_link_preset_of(value);
    link->over_sockets = !fc_read_bool(diagnostics, map, "rdma", false);
    g_autoptr(fc_value) preset =
        named->text ? fc_value_ref(map) : expand(diagnostics, fc_value_get(map, "preset"));
    link->added_transport = read_costs(diagnostics, map);
    link->usual_transport = read_costs(diagnostics, preset);
    return map;
}

void fc_transport_read(fc_diagnostics *diagnostics, const fc_value *value, fc_link *link)
{
    fc_value_unref(read_transport(diagnostics, value, link));
}

void fc_transport_apply(fc_diagnostics *diagnostics, const fc_value *value, fc_link *link)
{
    g_autoptr(fc_value) map = read_transport(diagnostics, value, link);
    if (!map)
        return;
    if (link->over_sockets)
        remove_rdma(link);
    add_headers(diagnostics, map, link);
    const fc_transport_costs *added = &link->added_transport;
    link->own.latency_s += added->latency_s;
    for (int i = 0; i < link->range_count; i++) {
        link->ranges[i].latency_s += added->latency_s;
        link->ranges[i].send_overhead_s += added->overhead_s;
        link->ranges[i].receive_overhead_s += added->overhead_s;
        link->ranges[i].overhead_s_per_byte += added->overhead_s_per_byte;
    }
}
