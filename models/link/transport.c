/* Adds the headers and the software cost of a transport to a link. */
#include "models/link/transport.h"

#include "base/catalogue.h"
#include "base/names.h"

typedef struct {
    const char *name, *family;
    bool has_rdma;
    uint64_t mtu_bytes, header_bytes, packet_overhead_bytes;
    fc_transport_costs costs;
} transport;

static const fc_key rows[] = {
    {"preset", FC_KEY_TEXT, FC_FIELD(transport, name), .default_text = "the link's",
     .meaning = "The transport to start from: a name from `fabricast list transports`, or a file"},
    {"rdma", FC_KEY_BOOL, "false", FC_FIELD(transport, has_rdma),
     .meaning = "Without RDMA, a transport registers no memory and cannot use the protocol `read`"},
    {"family", FC_KEY_TEXT, FC_FIELD(transport, family),
     .meaning = "The `family` of link that it needs; another gives a warning"},
    {"mtu", FC_KEY_SIZE, FC_FIELD(transport, mtu_bytes), .default_text = "the link's",
     .meaning =
         "A packet's payload, including `headers`. The link's `mtu` applies if it is smaller"},
    {"headers", FC_KEY_SIZE, "0", FC_FIELD(transport, header_bytes),
     .meaning = "The transport's headers, which travel inside the `mtu`"},
    {"packet_overhead", FC_KEY_SIZE, "0", FC_FIELD(transport, packet_overhead_bytes),
     .meaning = "Added to the link's `packet_overhead`"},
    {"latency", FC_KEY_TIME, "0", FC_FIELD(transport, costs.latency_s),
     .meaning = "Added to the link's `latency`"},
    {"overhead", FC_KEY_TIME, "0", FC_FIELD(transport, costs.overhead_s),
     .meaning = "Added to the link's `overhead`"},
    {"overhead_per_byte", FC_KEY_TIME_PER_BYTE, "0", FC_FIELD(transport, costs.overhead_s_per_byte),
     .meaning = "Added to the link's `overhead_per_byte`"},
    {FC_INCLUDE(fc_file_keys)},
    {0}};
const fc_key_table fc_transport_keys = {
    "transport",
    "transport",
    rows,
    .may_be_name = true,
    .presets = FC_TRANSPORT_FOLDER,
    .summary = "The protocol stack on a link: `rdma`, `ipoib`, `tcp`, a file, or a mapping."};

/* The transport's own headers travel inside the link's MTU, in the place of payload. */
static void add_headers(fc_diagnostics *diagnostics, fc_position at, const transport *stack,
                        fc_link *link)
{
    uint64_t mtu_bytes = stack->mtu_bytes;
    if (link->mtu_bytes && (!mtu_bytes || link->mtu_bytes < mtu_bytes))
        mtu_bytes = link->mtu_bytes;
    if (mtu_bytes && mtu_bytes <= stack->header_bytes)
        fc_fail(diagnostics, at, "the transport's headers fill the MTU; raise the MTU");
    else if (mtu_bytes)
        link->mtu_bytes = mtu_bytes - stack->header_bytes;
    link->packet_overhead_bytes += stack->header_bytes + stack->packet_overhead_bytes;
}

/* Sockets have no remote memory: nothing is registered or read, and the CPU does the work. */
static void remove_rdma(fc_link *link)
{
    link->packet_overhead_bytes -= link->rdma_header_bytes;
    link->registration = (fc_registration){0};
    if (link->protocol == FC_PROTOCOL_READ)
        link->protocol = FC_PROTOCOL_WRITE;
}

/* Returns the tree that `stack` points into, or NULL after an error. */
static fc_value *read_transport(fc_diagnostics *diagnostics, const fc_value *value, fc_link *link,
                                transport *stack)
{
    g_autoptr(fc_value) usual_name = fc_value_scalar(link->transport, FC_NOWHERE);
    g_autoptr(fc_value) named = fc_value_merge(usual_name, value);
    fc_value *map = fc_preset_expand(diagnostics, named, &fc_transport_keys);
    if (!map)
        return NULL;
    *stack = (transport){.name = "custom"};
    fc_keys_fill(diagnostics, map, &fc_transport_keys, stack);
    g_free(link->transport);
    link->transport = fc_name_fold(stack->name);
    if (stack->family && *link->family && !fc_name_equal(stack->family, link->family))
        fc_warn(diagnostics, named->at, "the transport %s belongs on %s links, and %s is %s",
                link->transport, stack->family, link->name, link->family);
    link->has_named_transport = fc_link_preset_of(value);
    link->over_sockets = !stack->has_rdma;
    link->added_transport = stack->costs;

    g_autoptr(fc_value) preset =
        named->text
            ? fc_value_ref(map)
            : fc_preset_expand(diagnostics, fc_value_get(map, "preset"), &fc_transport_keys);
    transport usual = {0};
    fc_keys_fill(diagnostics, preset, &fc_transport_keys, &usual);
    link->usual_transport = usual.costs;
    return map;
}

void fc_transport_read(fc_diagnostics *diagnostics, const fc_value *value, fc_link *link)
{
    transport stack;
    fc_value_unref(read_transport(diagnostics, value, link, &stack));
}

void fc_transport_apply(fc_diagnostics *diagnostics, const fc_value *value, fc_link *link)
{
    transport stack;
    g_autoptr(fc_value) map = read_transport(diagnostics, value, link, &stack);
    if (!map)
        return;
    if (link->over_sockets)
        remove_rdma(link);
    add_headers(diagnostics, map->at, &stack, link);
    const fc_transport_costs *added = &link->added_transport;
    link->own.latency_s += added->latency_s;
    for (int i = 0; i < link->range_count; i++) {
        link->ranges[i].latency_s += added->latency_s;
        link->ranges[i].send_overhead_s += added->overhead_s;
        link->ranges[i].receive_overhead_s += added->overhead_s;
        link->ranges[i].overhead_s_per_byte += added->overhead_s_per_byte;
    }
}
