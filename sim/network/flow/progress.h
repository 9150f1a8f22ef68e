/* What the incremental solver keeps of each flow, and of each bundle of flows. */
#pragma once

#include "sim/network/flow/sharing.h"

typedef enum {
    FC_LONE_FLOW,      /* it has a rate and an end of its own */
    FC_BUNDLE,         /* it stands for its members, and its end is that of the first */
    FC_MEMBER,         /* it advances on the clock of its bundle */
    FC_LEAVING_MEMBER, /* it is about to become a lone flow again */
    FC_FORMER_MEMBER,  /* its flow goes on in another record, but its bundle's heap still has it */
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
    fc_ticks end; /* if it keeps its rate. Before it has one, this holds its bytes */
    double rate_Bps;
    float start;        /* in ticks; only a rough duration is needed, to put an update off */
    uint8_t kind;       /* an fc_progress_kind */
    uint8_t size_class; /* which pool it came from */
    bool was_member;    /* it had to leave a bundle */
} fc_progress;

static inline fc_share *fc_progress_share(fc_progress *flow)
{
    return (fc_share *)(flow + 1);
}

static inline fc_progress *fc_share_progress(fc_share *share)
{
    return (fc_progress *)(void *)share - 1;
}

/* The bytes that a lone flow has still to send. */
static inline double fc_progress_bytes_left(const fc_progress *flow, fc_ticks now)
{
    return flow->rate_Bps > 0 ? fc_to_seconds(flow->end - now) * flow->rate_Bps : flow->end;
}
