/* Stretches CPU times and latencies for slow ranks and noise. */
#pragma once

#include "base/ticks.h"
#include "models/platform/platform.h"

typedef struct fc_jitter fc_jitter;

/* NULL when the platform has neither. Each of the `cpus` of each endpoint has random numbers of its
 * own, so that its noise does not depend on what is simulated elsewhere. */
fc_jitter *fc_jitter_new(const fc_platform *platform, int endpoints, int cpus, uint64_t seed);
void fc_jitter_free(fc_jitter *jitter);

double fc_jitter_cpu_s(fc_jitter *jitter, int rank, int cpu, double seconds);
/* Of a message that this CPU sends. */
double fc_jitter_latency_s(fc_jitter *jitter, int rank, int cpu, double seconds);
double fc_jitter_slowdown(const fc_jitter *jitter, int rank);
double fc_jitter_start_s(const fc_jitter *jitter, int rank);

/* All the CPU time so far that noise could have interrupted. */
double fc_jitter_worked_s(const fc_jitter *jitter);
