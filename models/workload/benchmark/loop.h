/* A benchmark's loop: runs a workload's program again and again, optionally with a barrier before
 * each call. A rank goes on to the next part as soon as it has done its own share of this one. */
#pragma once

#include "models/runtime/program.h"

typedef struct {
    /* Either one program that is repeatable, or one for each call. They all have the same ranks,
     * switches and profiles. */
    GPtrArray *calls;
    int call_count;
    fc_program *barrier; /* may be NULL */
    int first_guarded;   /* the first call that has the barrier before it */
    bool may_fold;
} fc_loop_parts;

/* An array that owns its programs. */
GPtrArray *fc_loop_calls_new(void);

typedef struct {
    fc_program program;
    fc_loop_parts parts;
    const fc_location *locations;
    struct fc_loop_rank *ranks;
    fc_ticks *entries, *exits;   /* of the calls, rank by rank; the first only with a barrier */
    double sends, network_bytes; /* that the calls have posted */
    void *owner;                 /* freed with the loop */
} fc_loop;

/* Takes the parts. */
fc_loop *fc_loop_new(fc_loop_parts parts, const fc_placement *placement);

static inline fc_ticks fc_loop_exit(const fc_loop *loop, int rank, int call)
{
    return call < 0 ? 0 : loop->exits[(size_t)rank * loop->parts.call_count + call];
}

/* How long a rank was in a call, from when it left the barrier. */
static inline fc_ticks fc_loop_time_in(const fc_loop *loop, int rank, int call)
{
    size_t index = (size_t)rank * loop->parts.call_count + call;
    return loop->exits[index] - loop->entries[index];
}

/* Sets a result's counts of messages and bytes to those of one call. */
void fc_loop_count_one_call(const fc_loop *loop, json_t *result);
