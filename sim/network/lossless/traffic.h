/* The flows that are on a lossless network, and the links and lanes that they cross. A link's
 * record is made when a flow first needs it. */
#pragma once

#include "base/pool.h"
#include "sim/network/network.h"

typedef struct fc_wire fc_wire;
typedef struct fc_lossless_flow fc_lossless_flow;

typedef struct fc_wire_lane {
    fc_wire *wire;
    struct fc_wire_lane *next; /* of the same wire, with the next higher number */
    int number;
    double wait_s, level_Bps; /* as in fc_queue */
    double held_bytes;        /* in its buffer, by the flows that are counted */
    fc_ticks fills_from;      /* when it began to have a wait */
    fc_ticks drained_at;      /* when its flows would have sent all their bytes */
    int queue;                /* its index in the balance, while its wire `is_touched` */
    /* Only while pauses are watched. */
    struct {
        const struct fc_wire_lane *next, *root; /* `next` is NULL unless the lane is paused */
        double share;                           /* of the time */
        fc_ticks since;
    } pause;
} fc_wire_lane;

/* A share of a flow is on a lane. */
typedef struct fc_lane_use {
    struct fc_lane_use *next, **pointer; /* in its wire's list */
    fc_lossless_flow *flow;
    fc_wire_lane *lane;
    fc_wire_lane *from; /* the lane that it came by, if this is an output of a switch */
    double share;
} fc_lane_use;

/* A link. */
struct fc_wire {
    int link;
    bool is_output;  /* of a switch */
    bool is_tight;   /* a lane has a wait or a level, so a change here moves other flows' rates */
    bool is_changed; /* it is tight, and has lost a flow since the last solve */
    bool is_open;    /* all its flows are being solved for */
    bool is_touched; /* some are */
    int counted;     /* steps, of flows that are not being solved for */
    double capacity_Bps, buffer_bytes;
    double load_Bps, flow_bytes; /* the rates and the whole sizes of the flows that are counted */
    fc_lane_use *steps;
    fc_wire_lane first_lane;
};

/* A flow. */
struct fc_lossless_flow {
    fc_network_message *message;
    double bytes, limit_Bps, rate_Bps;
    double bytes_left; /* at the time `updated` */
    fc_ticks updated;
    fc_ticks queues_passed_at; /* it cannot end sooner, for the queues that it met */
    size_t place;              /* in the heap of ends */
    int new_place;             /* in the list of new flows that wait for a solve, or -1 */
    int step_count;
    bool is_open;
    const fc_wire_lane
        *held_up_by; /* the root of a congestion tree that it does not cross, or NULL */
    fc_lane_use steps[];
};

enum { FC_POOLED_STEPS = 16 };

typedef struct {
    const fc_fabric *fabric;
    fc_wire **wires;                                               /* by link */
    int *levels;                                                   /* for fc_next_lane */
    fc_pool wire_pool, lane_pool, flow_pools[FC_POOLED_STEPS + 1]; /* by their steps */
    GArray *steps; /* of the flow that is being made */
} fc_traffic;

void fc_traffic_init(fc_traffic *self, const fc_fabric *fabric);
void fc_traffic_clear(fc_traffic *self);

/* Puts a flow on its links, without a rate and not yet counted. A divided route must have legs. */
fc_lossless_flow *fc_traffic_add(fc_traffic *self, const fc_flow *flow);

/* Removes and frees a flow that is not counted. */
void fc_traffic_remove(fc_traffic *self, fc_lossless_flow *flow);

/* Counts a flow in (1) or out (-1) of the loads and buffers. Its rate and its lanes' waits must not
 * change while it is counted. */
static inline void fc_traffic_count(const fc_lossless_flow *flow, int change)
{
    for (const fc_lane_use *step = flow->steps; step < flow->steps + flow->step_count; step++) {
        fc_wire *wire = step->lane->wire;
        double share = change * step->share;
        wire->counted += change;
        wire->load_Bps = wire->counted ? wire->load_Bps + share * flow->rate_Bps : 0;
        wire->flow_bytes = wire->counted ? wire->flow_bytes + share * flow->bytes : 0;
        if (step->from)
            step->from->held_bytes += share * flow->rate_Bps * step->lane->wait_s;
    }
}
