/* Max-min shares within one link. */
#include "sim/network/lossless/shares.h"

#include <math.h>

/* Sums that are closer than this share are equal. */
static const double ROUNDING = 1e-9;

double fc_capacity_of_lane(const fc_balance *self, const fc_queue *queue)
{
    double share_Bps = 0;
    if (fc_balance_queue(self, queue->sibling) == queue)
        return queue->capacity_Bps;
    for (;;) {
        double rest_Bps = queue->capacity_Bps, takers = 1;
        for (const fc_queue *lane = queue;
             (lane = fc_balance_queue(self, lane->sibling)) != queue;) {
            double wanted_Bps = fc_allowed_by_buffer(lane, lane->demand_Bps, lane->onward_wait_s);
            rest_Bps -= wanted_Bps <= share_Bps ? wanted_Bps : 0;
            takers += wanted_Bps > share_Bps;
        }
        if (rest_Bps / takers <= share_Bps)
            return share_Bps;
        share_Bps = rest_Bps / takers;
    }
}

double fc_drawn_Bps(const fc_balance *self, int index, double level_Bps, double *held)
{
    const fc_queue *queue = fc_balance_queue(self, index);
    const int *own = FC_ITEMS(self->draws_by_queue, int) + queue->first;
    double sum_Bps = 0;
    *held = 0;
    for (int i = 0; i < queue->count; i++) {
        const fc_draw *draw = &FC_ITEMS(self->draws, fc_draw)[own[i]];
        double rate_Bps =
            fc_rate_without(self, &FC_ITEMS(self->flows, fc_demand)[draw->flow], index);
        sum_Bps += draw->share * MIN(rate_Bps, level_Bps);
        *held += rate_Bps > level_Bps ? draw->share : 0;
    }
    return sum_Bps;
}

/* The load is concave in the level, so Newton's method approaches it from below. */
double fc_level_for(const fc_balance *self, int index, double target_Bps)
{
    double level_Bps = 0, held;
    if (fc_drawn_Bps(self, index, INFINITY, &held) <= target_Bps * (1 + ROUNDING))
        return INFINITY;
    for (;;) {
        double missing_Bps = target_Bps - fc_drawn_Bps(self, index, level_Bps, &held);
        if (missing_Bps <= target_Bps * ROUNDING || held == 0)
            return level_Bps;
        level_Bps += missing_Bps / held;
    }
}
