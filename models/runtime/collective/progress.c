/* Estimates how far a program of collectives has got. */
#include "models/runtime/collective/running.h"

enum { SAMPLES = 32, MOST_WORK = 1 << 16 };

/* Counts a lane's messages, and those that are behind it, by a dry run that leaps over steps that
 * are alike. One that would take long is cut short, which overstates the progress. */
static void count_messages(const fc_running *self, const fc_instance *instance, uint32_t own,
                           double *done, double *all)
{
    const fc_lane *lane = &self->lanes[instance->first_lane + own];
    fc_call call = instance->plan->call;
    call.lane = (int)(own % instance->lanes);
    fc_step step = {0};
    double before = 0, passed = -1;
    for (int64_t at = 0, work = 0;
         work < MOST_WORK && fc_call_step(&call, (int)(own / instance->lanes), at, &step);
         work += step.count + 1) {
        int64_t stride = step.next - at, ahead = lane->next_step - at;
        if (passed < 0 && ahead >= 0 && ahead <= step.alike * stride &&
            (ahead == 0 || ahead % stride == 0))
            passed = before + (ahead ? (double)ahead / (double)stride * step.count : 0);
        before += (double)(step.alike + 1) * step.count;
        at = step.next + step.alike * stride;
    }
    g_free(step.messages);
    *all += before;
    *done += MAX((passed < 0 ? before : passed) - lane->unfinished, 0);
}

double fc_running_progress(const fc_program *program)
{
    const fc_running *self = (const fc_running *)program;
    double done = 0, all = 0;
    guint index = 0;
    for (int sample = 0; self->lane_count && sample < SAMPLES; sample++) {
        uint32_t token = (uint32_t)((sample + 0.37) / SAMPLES * self->lane_count);
        while (index + 1 < self->instances->len &&
               fc_running_instance(self, (int)index + 1)->first_lane <= token)
            index++;
        const fc_instance *instance = fc_running_instance(self, (int)index);
        uint32_t own = token - instance->first_lane;
        int lane = (int)(own % instance->lanes);
        if (program->copies)
            own -= lane - fc_running_simulated_lane(self, instance, lane);
        count_messages(self, instance, own, &done, &all);
    }
    return all > 0 ? done / all : 0;
}
