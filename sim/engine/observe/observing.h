/* The state of an observer: trails.c carries the causes forward, traffic.c follows the bytes, and
 * findings.c reports. */
#pragma once

#include "sim/engine/executor.h"
#include "sim/engine/observe/timeline.h"

/* The longest chain of events that leads up to a time. Its causes, in ticks, sum to that time. */
typedef struct {
    fc_ticks end;
    fc_causes spent;
} fc_trail;

/* What lies behind each request of an observed run. */
typedef struct {
    fc_trail event, ready;
    /* Of a send on the wire. Its door is the link by which it leaves its rank or node. */
    fc_ticks alone, copying;
    double door_bytes, door_done_bytes; /* its own, and those that had passed when it began */
    double door_share_bytes;            /* the door's `share_bytes` then */
    int door;
    guint message; /* in the timeline */
} fc_notes;

typedef struct {
    fc_trail end;
    fc_ticks computed, on_first_cpu;
    fc_ticks lost; /* by its late start and its slowdown */
} fc_rank_notes;

typedef struct {
    double done_bytes;  /* of the messages that have left */
    double share_bytes; /* what an equal share of it would have moved, since the start */
    fc_ticks since;
    int messages;
} fc_door;

enum { FC_RECENT_WORK, FC_RECENT_TURN, FC_RECENT_FINISH, FC_OTHER_READY, FC_OTHER_CPU, FC_RECENTS };

struct fc_observer {
    fc_skip_listener listener;
    fc_executor *executor;
    int watches;
    fc_trail now, recent[FC_RECENTS];
    fc_trail *cpus;
    fc_rank_notes *ranks;
    bool *is_timed; /* of each rank, after the run */
    fc_causes period_starts[2], skipped;
    double *link_bytes; /* that have entered each link */
    fc_door *doors;     /* by link */
    fc_route route;
    fc_timeline *timeline; /* NULL unless it is watched */
};

static inline fc_notes *fc_notes_of(const fc_observer *self, fc_request *request)
{
    return (fc_notes *)(void *)((char *)request + self->executor->model->request_bytes);
}

static inline fc_trail *fc_cpu_trail(const fc_observer *self, int rank, int cpu)
{
    return &self->cpus[(size_t)rank * self->executor->program->cpus + cpu];
}

static inline fc_trail fc_trail_extend(fc_trail trail, fc_ticks delay, fc_cause cause)
{
    trail.end += delay;
    trail.spent.of[cause] += delay;
    return trail;
}

/* Counts the bytes of a send that is not simulated as a flow, so many times. */
void fc_observer_carry(fc_observer *self, const fc_op *send, double times);
