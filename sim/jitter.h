/* Stretches CPU times and latencies for slow ranks and noise. */
#pragma once

#include "models/platform/platform.h"
#include "models/ticks.h"

typedef struct fc_jitter fc_jitter;

/* NULL when the platform has neither. */
fc_jitter *fc_jitter_new(const fc_platform *platform, int ranks, uint64_t seed);
void fc_jitter_free(fc_jitter *jitter);

double fc_jitter_cpu_s(fc_jitter *jitter, int rank, double seconds);
double fc_jitter_latency_s(fc_jitter *jitter, double seconds);
double fc_jitter_slowdown(const fc_jitter *jitter, int rank);
double fc_jitter_start_s(const fc_jitter *jitter, int rank);
