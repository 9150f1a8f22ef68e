/* A faster link can make a job slower, because the library then chooses another algorithm. To tell
 * the two effects apart, the faster link is simulated again with the choice pinned to the one made
 * on the slower link. In results, the keys of such a run start with "held". */
#pragma once

#include "sim/study/sweep.h"

/* Two finished points that do the same job. */
typedef struct {
    const fc_point *reference; /* on the slower links; its choice is the one to pin */
    const fc_point *faster;
    json_t *findings;
} fc_link_pair;

/* Takes an array of fc_link_pair. Where the pinned choice beats the library's, `findings` gets
 * "held_time_s", and the two choices in words as "held_choice" and "new_choice". */
void fc_link_pairs_try_pinned(fc_diagnostics *diagnostics, const GArray *pairs,
                              const fc_sweep_options *options);

/* Whether one time is longer than another by more than a table would round away. */
static inline bool fc_is_longer(double time_s, double other_s)
{
    return time_s > other_s * 1.001;
}
