/* What a run has used of its platform. A setting of anything else cannot have changed its time. */
#pragma once

#include "models/link/profile.h"

/* What the messages of a run did on one link. */
enum {
    FC_SENT = 1 << 0,          /* some message paid the link's costs */
    FC_SENT_BY_MPI = 1 << 1,   /* with its eager limit and protocol */
    FC_SENT_BY_HOST = 1 << 2,  /* with its size ranges, as MPI's and a training stack's do */
    FC_SENT_LARGE = 1 << 3,    /* it was MPI's, and too large to go at once */
    FC_SENT_AT_PRICE = 1 << 4, /* at a price from a measured ping-pong instead */
    FC_LINK_USE_BITS = 5,
};

/* The uses of a link inside a node follow those of the network's. */
#define FC_INSIDE(uses) ((uses) << FC_LINK_USE_BITS)

enum {
    FC_USED_CABLES = 1 << 10, /* between switches */
    FC_USED_NCCL = 1 << 11,
    FC_USED_MPI_RULES = 1 << 12,
    FC_USED_REDUCTION = 1 << 13, /* the node's rate of adding up */
    FC_USED_COPYING = 1 << 14,
    FC_USED_CACHE = 1 << 15, /* some of that work was on data that fits */
    FC_USED_SHARP = 1 << 16,
    FC_USED_NVLS = 1 << 17,
    FC_USED_FP32_PEAK = 1 << 18, /* the device's, for training */
    FC_USED_FP16_PEAK = 1 << 19,
};

typedef struct {
    unsigned uses;
    GPtrArray *nccl_costs; /* the scalars of the platform's `nccl` that priced a call */
} fc_usage;

static inline unsigned fc_uses_of_message(fc_driver driver, bool is_local, bool is_eager)
{
    static const unsigned uses[] = {[FC_BY_MPI] = FC_SENT | FC_SENT_BY_HOST | FC_SENT_BY_MPI,
                                    [FC_BY_STACK] = FC_SENT | FC_SENT_BY_HOST,
                                    [FC_BY_NCCL] = FC_SENT,
                                    [FC_BY_PINGPONG] = FC_SENT_AT_PRICE,
                                    [FC_BY_NOBODY] = 0};
    unsigned own = uses[driver] | (driver == FC_BY_MPI && !is_eager ? FC_SENT_LARGE : 0);
    return is_local ? FC_INSIDE(own) : own;
}
