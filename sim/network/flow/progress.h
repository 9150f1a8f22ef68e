/* What the incremental solver keeps of each flow, and of each bundle of flows. */
#pragma once

#include "sim/network/flow/sharing.h"

typedef enum {
    FC_LONE_FLOW,      /* it has a rate and an end of its own */
    FC_BUNDLE,         /* it stands for its members, and its end is that of the first */
    FC_MEMBER,         /* it advances on the clock of its bundle */
    FC_LEAVING_MEMBER, /* it is about to become a lone flow again */
    FC_FORMER_MEMBER,  /* its flow goes on in another record, but its bundle's heap still has it */
    FC_PARTING_FLOW,   /* it joins subflows whose rates now differ, and is about to be parted */
} fc_progress_kind;

/* The progress of a flow or a bundle. Its fc_share follows it in memory. */
typedef struct {
    void *owner; /* the flow's owner, or the fc_bundle that this is part of */
    union {
        struct fc_ticket *ticket; /* of a lone flow or a bundle */
        struct fc_bundle *bundle; /* of a member */
    };
    union {
        fc_ticks due;     /* when the ticket comes up */
        double last_byte; /* of a member: the reading of its bundle's clock at which it ends */
    };
    fc_ticks end; /* if it keeps its rate */
    double rate_Bps;
    double bytes;       /* that a lone flow had left when it got that rate */
    float start;        /* in ticks; only a rough duration is needed, to put an update off */
    uint8_t kind;       /* an fc_progress_kind */
    uint8_t size_class; /* which pool it came from */
    bool was_member;    /* it had to leave a bundle */
    uint8_t subflows;   /* as in fc_flow */
} fc_progress;

static inline fc_share *fc_progress_share(fc_progress *flow)
{
    return (fc_share *)(flow + 1);
}

static inline fc_progress *fc_share_progress(fc_share *share)
{
    return (fc_progress *)(void *)share - 1;
}

/* How long so many bytes take, in whole ticks. Round figures often give exactly half a tick, where
 * a rate's last bit would decide, and so part flows that should end together. The odd bias moves
 * that edge to where no round figure falls. */
static inline fc_ticks fc_flow_duration(double bytes, double rate_Bps)
{
    static const double BIAS = 0.0123456789;
    return fc_whole_ticks(bytes / rate_Bps * FC_TICKS_PER_S + BIAS);
}

/* The bytes that a lone flow has still to send. They do not depend on how its end was rounded, so
 * flows that start together stay together, whichever of them had the link to itself at first. */
static inline double fc_progress_bytes_left(const fc_progress *flow, fc_ticks now)
{
    if (flow->rate_Bps == 0)
        return flow->bytes;
    fc_ticks since = flow->end - fc_flow_duration(flow->bytes, flow->rate_Bps);
    return MAX(flow->bytes - fc_to_seconds(now - since) * flow->rate_Bps, 0);
}
