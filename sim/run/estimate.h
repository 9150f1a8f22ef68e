/* What a run will take, in messages and in memory. docs/large-runs.md says how good this is. */
#pragma once

#include "sim/run/options.h"

typedef struct {
    fc_work work;
    double packets;    /* that the link model simulates besides the messages */
    double bytes;      /* the peak memory of its process */
    double most_bytes; /* the same if later attempts thin no messages */
} fc_estimate;

/* What the limit on a run's messages applies to. */
static inline double fc_estimate_simulated(const fc_estimate *estimate)
{
    return estimate->work.simulated + estimate->packets;
}

/* Of a program that is about to run on exactly the link model of `options`. */
fc_estimate fc_estimate_program(fc_program *program, const fc_platform *platform,
                                const fc_placement *placement, const fc_run_options *options);

/* Of the first attempt at a scenario without lists. False if its program cannot be built. */
bool fc_estimate_scenario(const fc_platform *platform, const fc_value *scenario, bool is_for_fit,
                          fc_estimate *estimate);
