/* A faster link can lose because the library then picks another algorithm. These functions tell the
 * two effects apart, by simulating the faster link again with the earlier choice held. */
#pragma once

#include "sim/study/sweep.h"

/* Two finished points that do the same job. */
typedef struct {
    const fc_point *reference; /* on the slower links; its choice is the one to hold */
    const fc_point *faster;
    json_t *findings;
} fc_link_pair;

/* Takes an array of fc_link_pair. Where holding the choice beats what the library picks, `findings`
 * gets "held_time_s", and the two choices in words as "held_choice" and "new_choice". */
void fc_link_pairs_hold(fc_diagnostics *diagnostics, const GArray *pairs,
                        const fc_sweep_options *options);

/* Finds the points of a study that lose to one with slower links, and holds that one's choice.
 * Their results get those keys, their own name as "point", and the other point's name and time as
 * "loses_to" and "loses_to_time_s". */
void fc_study_explain_losses(fc_diagnostics *diagnostics, const fc_study *study,
                             const fc_sweep_options *options);

/* Whether one time is longer than another by more than a table would round away. */
static inline bool fc_is_longer(double time_s, double other_s)
{
    return time_s > other_s * 1.001;
}
