/* The parameters of one kind of link, and what they make a message cost.
 * docs/link-models.md has the equations. */
#pragma once

#include "base/keys.h"

/* How a message above the eager limit gets permission to go. */
typedef enum {
    FC_PROTOCOL_FREE,  /* it waits for the receive, and the handshake costs nothing */
    FC_PROTOCOL_EAGER, /* it does not wait */
    FC_PROTOCOL_WRITE,
    FC_PROTOCOL_READ,
    FC_PROTOCOL_RECEIVER_WRITE,
} fc_protocol;

#define FC_PROTOCOL_NAMES "free eager write read receiver-write"

/* The costs of messages from one size up to the next range. */
typedef struct {
    uint64_t from_bytes;
    double latency_s;
    double latency_s_per_byte; /* of pipeline stages: it delays a message, but uses no link */
    double send_overhead_s, receive_overhead_s;
    double overhead_s_per_byte;
    double gap_s;
    double bandwidth_Bps; /* the limit for a single message */
} fc_link_range;

typedef struct {
    double fixed_s, s_per_byte;
    bool cache;
} fc_registration;

/* The CPU time to register a buffer. With a cache, a rank pays only for its largest buffer so far,
 * whose size is kept in `*largest_bytes`. */
static inline double fc_registration_s(const fc_registration *cost, uint64_t *largest_bytes,
                                       uint64_t bytes)
{
    if (cost->cache && bytes <= *largest_bytes)
        return 0;
    if (cost->cache)
        *largest_bytes = bytes;
    return cost->fixed_s + (double)bytes * cost->s_per_byte;
}

/* What a transport adds to every message. */
typedef struct {
    double latency_s, overhead_s, overhead_s_per_byte;
} fc_transport_costs;

/* The costs of a link that neither a platform nor a user's file of the link states. */
enum {
    FC_ESTIMATES_LATENCY = 1 << 0,
    FC_ESTIMATES_LATENCY_PER_BYTE = 1 << 1,
    FC_ESTIMATES_OVERHEAD = 1 << 2,
    FC_ESTIMATES_OVERHEAD_PER_BYTE = 1 << 3,
};

typedef struct {
    char *name, *family, *description, *transport;
    double bandwidth_Bps; /* of the wire, in each direction */
    double duplex_Bps;    /* a NIC's limit for both directions together; 0 for none */
    int links_per_port;   /* how many share one port of a switch through a splitter cable */
    double hop_latency_s;
    uint64_t mtu_bytes; /* 0 when a message is one packet */
    uint64_t packet_overhead_bytes, rdma_header_bytes;

    uint64_t eager_limit_bytes;
    fc_protocol protocol;
    bool is_priced; /* its ranges are a measured ping-pong, for the link model primitives */
    bool async_progress;
    bool has_named_transport; /* the platform names a transport, instead of the link's default */
    bool over_sockets;        /* its transport has no RDMA */
    bool is_built_in;         /* it starts from a preset of the catalogue */
    unsigned estimates;
    fc_registration registration;
    fc_link_range own;   /* the costs that its top-level keys give, which ranges may override */
    fc_link_range usual; /* the costs of its unmodified preset; all 0 without a preset */
    fc_transport_costs added_transport; /* the costs of its transport, as the platform gives them */
    fc_transport_costs usual_transport; /* the costs of that transport's unmodified preset */
    bool has_ranges_from_zero; /* the given ranges cover every size, as after a calibration */
    int range_count;
    fc_link_range ranges[];
} fc_link;

#define FC_LINK_FOLDER "platforms/links"
#define FC_TRANSPORT_FOLDER "platforms/transports"

extern const fc_key_table fc_link_keys;

/* The parameters that have two spellings: a key of the link, and a letter under its `loggp`. The
 * table ends with NULLs. */
typedef struct {
    const char *word, *letter;
} fc_loggp_spelling;
extern const fc_loggp_spelling fc_loggp_spellings[];

/* Reads a preset's name or a mapping. NULL after an error. */
fc_link *fc_link_read(fc_diagnostics *diagnostics, const fc_value *value);

/* The preset or file that a link's keys name, or NULL. */
const char *fc_link_preset_of(const fc_value *value);

/* Reads a link of which only the bandwidth counts: a cable between switches. */
double fc_link_read_bandwidth(fc_diagnostics *diagnostics, const fc_value *value, double fallback);

void fc_link_free(fc_link *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_link, fc_link_free)

static inline const fc_link_range *fc_link_range_of(const fc_link *link, uint64_t bytes)
{
    const fc_link_range *range = &link->ranges[link->range_count - 1];
    while (range->from_bytes > bytes)
        range--;
    return range;
}

static inline double fc_link_latency_s(const fc_link_range *range, uint64_t bytes)
{
    return range->latency_s + (double)bytes * range->latency_s_per_byte;
}

/* The payload with its packets' headers. An empty message is still one packet. */
static inline double fc_link_wire_bytes(const fc_link *link, uint64_t bytes)
{
    uint64_t packets = link->mtu_bytes && bytes ? (bytes - 1) / link->mtu_bytes + 1 : 1;
    return (double)bytes + (double)packets * (double)link->packet_overhead_bytes;
}

static inline bool fc_link_has_ranges(const fc_link *link)
{
    return link->range_count > 1 || link->has_ranges_from_zero;
}

/* Whether the ranges already include the costs of a socket transport. A calibration fits them so,
 * and sets the transport's own costs to 0. */
static inline bool fc_link_holds_transport(const fc_link *link)
{
    return link->has_ranges_from_zero && link->usual_transport.latency_s > 0 &&
           link->added_transport.latency_s == 0 && link->added_transport.overhead_s == 0;
}

/* Whether it is NVLink, xGMI or PCIe, over which GPUs copy to each other past the host's memory. */
bool fc_link_joins_gpus(const fc_link *link);

/* The payload rate of the wire itself, whatever the software achieves on it. */
double fc_link_wire_rate(const fc_link *link);

/* The payload rate of a long message. */
double fc_link_payload_rate(const fc_link *link);

/* The same for other costs. `wire_bytes` is the size on the wire of FC_MAX_MESSAGE_BYTES. */
double fc_range_payload_rate(fc_link_range costs, double wire_bytes);

static inline bool fc_link_is_eager(const fc_link *link, uint64_t bytes)
{
    return bytes <= link->eager_limit_bytes;
}
