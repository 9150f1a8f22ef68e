/* A benchmark's loop: a source that repeats another, perhaps with a barrier before each call. A
 * "call" is one pass through the repeated source, which is usually one collective. A rank starts
 * its next call as soon as it has finished its own part of this one. */
#pragma once

#include "models/runtime/sources/source.h"
#include "models/workload/benchmark/timing.h"

typedef struct {
    fc_timing timing;
    int calls;         /* that are simulated, which may be fewer than the timing's iterations */
    int untimed_calls; /* the first so many of those are a warm-up, and have no barrier */
    bool may_fold;
    /* Ranks whose paces differ by less than this share of a call are not drifting apart. */
    double harmless_spread;
} fc_loop_setup;

typedef struct {
    fc_source source;
    fc_source *repeated;
    fc_loop_setup setup;
    int ranks;
    fc_prepared_call *barrier; /* NULL in a loop without barriers */
    uint32_t barrier_communicator;
    struct fc_loop_rank *states;
    /* When each rank left each barrier and each call; rank by rank. */
    fc_ticks *entries, *exits;
} fc_loop;

/* Takes `repeated`, which must be able to restart. */
fc_loop *fc_loop_new(fc_source *repeated, fc_loop_setup setup);

/* Call -1 stands for the start. */
static inline fc_ticks fc_loop_exit(const fc_loop *loop, int rank, int call)
{
    return call < 0 ? 0 : loop->exits[(size_t)rank * loop->setup.calls + call];
}

/* How long a rank was in a call, from when it left the barrier. */
static inline fc_ticks fc_loop_time_in(const fc_loop *loop, int rank, int call)
{
    size_t index = (size_t)rank * loop->setup.calls + call;
    return loop->exits[index] - loop->entries[index];
}
