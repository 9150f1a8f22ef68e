/* What one link gives its lanes and its flows. The iteration and the fluid share these rules. */
#pragma once

#include "sim/network/lossless/balance.h"

/* The most that a link can bring while its traffic waits so long at the next outputs. */
static inline double fc_allowed_by_buffer(const fc_queue *queue, double most_Bps,
                                          double onward_wait_s)
{
    return most_Bps * onward_wait_s > queue->buffer_bytes ? queue->buffer_bytes / onward_wait_s
                                                          : most_Bps;
}

/* The rate of a flow if the queue `except` did not hold it back. */
static inline double fc_rate_without(const fc_balance *self, const fc_demand *flow, int except)
{
    const fc_draw *draws = FC_ITEMS(self->draws, fc_draw) + flow->first_draw;
    double rate_Bps = flow->limit_Bps;
    for (int i = 0; i < flow->draws; i++) {
        double level_Bps = fc_balance_queue(self, draws[i].queue)->level_Bps;
        if (draws[i].queue != except)
            rate_Bps = MIN(rate_Bps, level_Bps);
    }
    return rate_Bps;
}

/* The capacity that a lane can get, since the lanes of a link take turns. */
double fc_capacity_of_lane(const fc_balance *self, const fc_queue *queue);

/* What the flows of a queue would bring if it had this level, and in `held` the sum of the shares
 * of those that the level would hold back. */
double fc_drawn_Bps(const fc_balance *self, int index, double level_Bps, double *held);

/* The level at which the flows of a queue bring `target_Bps`; INFINITY if they want less. */
double fc_level_for(const fc_balance *self, int index, double target_Bps);
