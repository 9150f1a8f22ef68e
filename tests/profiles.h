/* Writes small traces in the form of PyTorch's profiler. Times are in microseconds. */
#pragma once

#include "tests/support.h"

enum { COMPUTE_STREAM = 7, NCCL_STREAM = 20 };

typedef struct {
    GString *events;
    int correlation, thread;
    double clock_us; /* is added to every time */
} fc_test_profile;

fc_test_profile fc_test_profile_new(void);

/* An event of the host or, where `stream` is not 0, of the GPU. `arguments` is JSON with ' for ".
 */
void fc_test_event(fc_test_profile *profile, const char *category, const char *name, int stream,
                   double start, double end, const char *arguments);

/* A call of the CUDA runtime. It takes the next correlation. */
void fc_test_runtime(fc_test_profile *profile, const char *name, double start, double end);

/* A kernel with its launch. */
void fc_test_kernel(fc_test_profile *profile, double launch, double start, double end);

/* A kernel of NCCL with its launch. It carries its collective, its floats and its group, which is
 * named after its list of ranks. */
void fc_test_collective(fc_test_profile *profile, const char *name, int floats, const char *ranks,
                        double launch, double start, double end);

/* Frees the profile. */
void fc_test_profile_save(fc_test_profile *profile, const char *path, int rank, int world);

/* Replays with rings, on links where a megabyte takes 1,000 us and the latency is 10 us. */
#define REPLAY(trace, keys)                                                                        \
    PLAIN("") ", workload: {kind: replay, algorithm: ring, trace: " trace "}, " keys

static inline double ring_allreduce_us(int ranks, double bytes)
{
    return 2 * (ranks - 1) * (10 + bytes / ranks / 1000);
}
