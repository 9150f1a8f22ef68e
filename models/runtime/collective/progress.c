/* Estimates how far the calls under way have got, from a sample of their lanes. */
#include "models/runtime/collective/state.h"

enum { SAMPLES = 32, MOST_WORK = 1 << 16 };

/* The share of a lane's messages that have finished. They are counted by a dry run that leaps over
 * steps that are alike. One that would take long is cut short, which overstates the progress. */
static double share_done(const fc_lane *lane)
{
    fc_call call = lane->instance->call->plan->call;
    call.lane = lane->number;
    fc_step step = {0};
    double all = 0, issued = -1;
    for (int64_t at = 0, work = 0;
         work < MOST_WORK && fc_call_step(&call, lane->position, at, &step);
         work += step.count + 1) {
        int64_t stride = step.next - at, ahead = lane->next_step - at;
        if (issued < 0 && ahead >= 0 && ahead <= step.alike * stride &&
            (ahead == 0 || ahead % stride == 0))
            issued = all + (ahead ? (double)ahead / (double)stride * step.count : 0);
        all += (double)(step.alike + 1) * step.count;
        at = step.next + step.alike * stride;
    }
    g_free(step.messages);
    return all > 0 ? MAX((issued < 0 ? all : issued) - lane->unfinished, 0) / all : 0;
}

/* A free lane has been used, and so counts as done. */
double fc_calls_progress(const fc_calls *self)
{
    double sum = 0;
    for (int sample = 0; self->busy_lanes && sample < SAMPLES; sample++) {
        const fc_lane *lane = &self->lanes[(size_t)((sample + 0.37) / SAMPLES * self->lane_count)];
        if (!lane->instance)
            sum += 1;
        else if (lane->instance->call && !lane->instance->condensed)
            sum += share_done(lane);
    }
    return sum / SAMPLES;
}
