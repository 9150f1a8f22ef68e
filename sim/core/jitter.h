/* Stretches CPU times and latencies for slow ranks and noise. */
#pragma once

#include "base/ticks.h"
#include "models/platform/platform.h"

typedef struct fc_jitter fc_jitter;

/* NULL when the platform has neither. Each CPU of each endpoint draws from generators of its own,
 * so that its noise does not depend on what is simulated elsewhere. */
fc_jitter *fc_jitter_new(const fc_platform *platform, int endpoints, int cpus, uint64_t seed);
void fc_jitter_free(fc_jitter *jitter);

/* How long a CPU takes over work that would take `seconds` without slowdown or noise. */
double fc_jitter_cpu_s(fc_jitter *jitter, int rank, int cpu, double seconds);

/* The latency, with noise, of a message that this CPU sends. */
double fc_jitter_latency_s(fc_jitter *jitter, int rank, int cpu, double seconds);

/* The same in ticks, where `jitter` may be NULL. */
static inline fc_ticks fc_jitter_latency(fc_jitter *jitter, int rank, int cpu, double seconds)
{
    return fc_to_ticks(jitter ? fc_jitter_latency_s(jitter, rank, cpu, seconds) : seconds);
}

/* The factor on a rank's CPU times, and how late the rank starts. */
double fc_jitter_slowdown(const fc_jitter *jitter, int rank);
double fc_jitter_start_s(const fc_jitter *jitter, int rank);

/* All the CPU time so far that noise could have interrupted. */
double fc_jitter_worked_s(const fc_jitter *jitter);
