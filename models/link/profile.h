/* The profile of a connection: what a message pays when some software sends it over a link.
 *
 * MPI pays the link's own costs. NCCL drives the same wire with latencies, rates and buffers of its
 * own, and a training stack adds its overhead and needs no handshake. A profile is a plain value,
 * and is valid as long as its link is. */
#pragma once

#include "base/limits.h"
#include "models/link/link.h"

/* The software that sends a connection's messages. */
typedef enum {
    FC_BY_MPI,
    FC_BY_STACK, /* a training stack, whose buffers are posted in advance */
    FC_BY_NCCL,
    FC_BY_PINGPONG, /* the link model primitives, at the prices of a measured curve */
    FC_BY_NOBODY,   /* the free messages of a call that is priced as a whole */
} fc_driver;

/* glibc's malloc reuses the memory of smaller buffers, but maps one of this size afresh, so that
 * every page of it faults (DEFAULT_MMAP_THRESHOLD_MAX in mallopt(3)). */
#define FC_LARGE_BUFFER_BYTES (32 << 20)

/* What a software stack such as gRPC spends at each end of a message. */
typedef struct {
    double overhead_s, overhead_s_per_byte;
    double large_s_per_byte; /* a further cost from FC_LARGE_BUFFER_BYTES on */
} fc_stack_costs;

typedef struct {
    const fc_link *link;
    fc_driver driver;
    /* The link's handshake, or none: then every message is eager and registers nothing. */
    uint64_t eager_limit_bytes;
    fc_protocol protocol;
    bool async_progress;
    bool takes_turns; /* its two directions do so with large messages; see sim/engine/turns.h */
    fc_registration registration;
    /* If set, `own_costs` replace the link's ranges at every size. */
    bool has_own_costs;
    fc_link_range own_costs;
    fc_stack_costs added;
    double buffer_overhead_s; /* at each end, but not of an empty message such as a barrier's */
    double padding;           /* extra bytes on the wire for each byte of payload */
    double pace_s_per_byte;   /* keeps the sender busy, but does not delay the message */
    int slots;           /* messages that may lie unreceived on a connection; 0 for any number */
    bool is_one_of_many; /* its sender has a message for every other rank at the same time */
    /* For a message that stands for a whole stream of chunks. 0 means one NIC, and no limit. */
    int stripes;          /* the NICs that it is divided among */
    double window_bytes;  /* the most of it that can be on its way */
    int further_messages; /* that each message of a thinned call stands for, and pays for */
} fc_connection_profile;

/* A library's profiles between nodes and inside a node. A NULL link means "the same as MPI's". */
typedef struct {
    fc_connection_profile network, internal;
} fc_connection_profiles;

/* The profile of MPI on a link. */
static inline fc_connection_profile fc_profile_of_link(const fc_link *link)
{
    return (fc_connection_profile){.link = link,
                                   .driver = link->is_priced ? FC_BY_PINGPONG : FC_BY_MPI,
                                   .eager_limit_bytes = link->eager_limit_bytes,
                                   .protocol = link->protocol,
                                   .async_progress = link->async_progress,
                                   .registration = link->registration};
}

/* A connection on which every message goes at once and costs only `costs`. */
static inline fc_connection_profile fc_profile_with_costs(const fc_link *link, fc_driver driver,
                                                          fc_link_range costs)
{
    return (fc_connection_profile){.link = link,
                                   .driver = driver,
                                   .eager_limit_bytes = UINT64_MAX,
                                   .protocol = FC_PROTOCOL_EAGER,
                                   .has_own_costs = true,
                                   .own_costs = costs};
}

/* `base` as a training stack uses it: every message is eager, and has the given extra overhead at
 * each end. */
static inline fc_connection_profile fc_profile_without_handshake(fc_connection_profile base,
                                                                 fc_stack_costs costs)
{
    fc_connection_profile profile = fc_profile_with_costs(
        base.link, base.driver == FC_BY_MPI ? FC_BY_STACK : base.driver, base.own_costs);
    profile.has_own_costs = base.has_own_costs;
    profile.padding = base.padding;
    profile.added = costs;
    return profile;
}

static inline fc_link_range fc_profile_costs(const fc_connection_profile *profile, uint64_t bytes)
{
    fc_link_range costs =
        *(profile->has_own_costs ? &profile->own_costs : fc_link_range_of(profile->link, bytes));
    double added_s = profile->added.overhead_s + (bytes > 0 ? profile->buffer_overhead_s : 0);
    costs.send_overhead_s += added_s;
    costs.receive_overhead_s += added_s;
    costs.overhead_s_per_byte +=
        profile->added.overhead_s_per_byte +
        (bytes >= FC_LARGE_BUFFER_BYTES ? profile->added.large_s_per_byte : 0);
    if (profile->further_messages) {
        int messages = 1 + profile->further_messages;
        costs.send_overhead_s *= messages;
        costs.receive_overhead_s *= messages;
        costs.overhead_s_per_byte *= messages;
        costs.gap_s *= messages;
        costs.bandwidth_Bps *= messages;
    }
    return costs;
}

static inline double fc_profile_wire_bytes(const fc_connection_profile *profile, uint64_t bytes)
{
    return fc_link_wire_bytes(profile->link, bytes) * (1 + profile->padding) *
           (1 + profile->further_messages);
}

/* The payload rate of a long message. */
static inline double fc_profile_payload_rate(const fc_connection_profile *profile)
{
    return fc_range_payload_rate(fc_profile_costs(profile, FC_MAX_MESSAGE_BYTES),
                                 fc_profile_wire_bytes(profile, FC_MAX_MESSAGE_BYTES));
}

static inline bool fc_profile_is_eager(const fc_connection_profile *profile, uint64_t bytes)
{
    return bytes <= profile->eager_limit_bytes;
}
