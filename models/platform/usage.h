/* Records which parts of its platform a run has used, as bits. A setting of an unused part cannot
 * have changed the result, and the user is warned of that; see sim/run/facts.h. */
#pragma once

#include "models/link/profile.h"

/* How messages used one kind of link. */
enum {
    FC_SENT = 1 << 0,          /* some message paid the link's costs */
    FC_SENT_BY_MPI = 1 << 1,   /* so the link's eager limit and protocol applied */
    FC_SENT_BY_HOST = 1 << 2,  /* by MPI or a training stack, so the link's size ranges applied */
    FC_SENT_LARGE = 1 << 3,    /* by MPI, above the eager limit */
    FC_SENT_AT_PRICE = 1 << 4, /* priced from a measured ping-pong, not from the link */
    FC_LINK_USE_BITS = 5,
};

/* The bits above are for the network's link. This shifts them to those of the internal link. */
#define FC_INSIDE(uses) ((uses) << FC_LINK_USE_BITS)

enum {
    FC_USED_CABLES = 1 << 10, /* between switches */
    FC_USED_NCCL = 1 << 11,
    FC_USED_MPI_RULES = 1 << 12,
    FC_USED_REDUCTION = 1 << 13, /* the node's reduction rate */
    FC_USED_COPYING = 1 << 14,
    FC_USED_CACHE = 1 << 15, /* some reduced or copied data fitted the cache */
    FC_USED_SHARP = 1 << 16,
    FC_USED_NVLS = 1 << 17,
    FC_USED_FP32_PEAK = 1 << 18, /* the device's, for training */
    FC_USED_FP16_PEAK = 1 << 19,
    FC_USED_CORRECTION = 1 << 20,
    FC_USED_PACKING = 1 << 21, /* the node's `copy_overhead` */
    FC_USED_MEMORY = 1 << 22,  /* by a message inside a node */
    FC_USED_CACHED_BANDWIDTH = 1 << 23,
    FC_USED_FP8_PEAK = 1 << 24,
};

typedef struct {
    unsigned uses;
    GPtrArray *nccl_costs; /* the values under the platform's `nccl` key that priced a call */
} fc_usage;

static inline unsigned fc_uses_of_message(fc_driver driver, bool is_internal, bool is_eager)
{
    static const unsigned uses[] = {[FC_BY_MPI] = FC_SENT | FC_SENT_BY_HOST | FC_SENT_BY_MPI,
                                    [FC_BY_STACK] = FC_SENT | FC_SENT_BY_HOST,
                                    [FC_BY_NCCL] = FC_SENT,
                                    [FC_BY_PINGPONG] = FC_SENT_AT_PRICE,
                                    [FC_BY_NOBODY] = 0};
    unsigned own = uses[driver] | (driver == FC_BY_MPI && !is_eager ? FC_SENT_LARGE : 0);
    return is_internal ? FC_INSIDE(own) : own;
}
