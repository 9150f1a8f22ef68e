/* The limits that a run's estimate must keep to. */
#pragma once

#include "base/memory.h"
#include "sim/run/estimate.h"

typedef struct {
    double messages, bytes;
} fc_run_limits;

/* `max_memory` takes the place of what the machine allows. */
static inline fc_run_limits fc_run_limits_of(const fc_run_options *options)
{
    return (fc_run_limits){options->most_messages, options->most_bytes ? (double)options->most_bytes
                                                                       : fc_memory_process_bytes()};
}

/* How many times as large as a limit the estimate is. It fits if this is at most 1. */
static inline double fc_estimate_excess(const fc_estimate *estimate, fc_run_limits limits)
{
    return MAX(fc_estimate_simulated(estimate) / MAX(limits.messages, 1),
               estimate->bytes / limits.bytes);
}

/* What runs may need together. The rest is for the error of their estimates, and for other
 * programs. */
static inline double fc_run_shared_bytes(const fc_run_options *options)
{
    static const double SHARE = 0.75;
    return SHARE * (options->most_bytes ? (double)options->most_bytes : fc_memory_shared_bytes());
}
