/* The state of an observer: trails.c carries the causes forward, traffic.c follows the bytes, and
 * findings.c reports. */
#pragma once

#include "sim/engine/observe/observer.h"
#include "sim/engine/observe/timeline.h"

/* The longest chain of events that leads up to `end`. Its causes, in ticks, sum to that.
 */
typedef struct {
    fc_ticks end;
    fc_causes spent;
} fc_trail;

/* What the observer keeps behind each request. */
typedef struct {
    fc_trail event, ready; /* of the request's next event, and of its `op.ready` */
    /* The rest is for a message on an fc_network. */
    fc_ticks alone, copying;
    fc_ticks congested;  /* of the time that it took to leave */
    int held_up_by;      /* the root of a congestion tree that it does not cross, or -1 */
    int egress;          /* the link by which it leaves its node, or inside a node its rank */
    double egress_bytes; /* that it puts on that link */
    double done_bytes_before, share_bytes_before; /* those of the fc_egress when it began */
    guint message;                                /* its number in the timeline */
} fc_request_notes;

typedef struct {
    fc_trail end;          /* of its latest operation */
    fc_ticks computed;     /* on all its CPUs */
    fc_ticks on_first_cpu; /* the part of that on CPU 0 */
    fc_ticks lost;         /* by its late start and its slowdown */
} fc_rank_notes;

/* Running totals of a link that messages leave by. */
typedef struct {
    double done_bytes;  /* of the messages that have left */
    double share_bytes; /* what one message would have moved so far with an equal share */
    fc_ticks since;     /* when `share_bytes` was last brought up to date */
    int messages;       /* that are leaving now */
} fc_egress;

/* Trails that were made or named lately, on which a new time may be based: the end and the start of
 * the latest CPU work, the latest completion, and the two of fc_observe_consider. */
enum { FC_RECENT_WORK, FC_RECENT_TURN, FC_RECENT_FINISH, FC_OTHER_READY, FC_OTHER_CPU, FC_RECENTS };

struct fc_observer {
    fc_skip_listener listener;
    fc_pause_listener pauses;
    fc_observed_run run;
    fc_trail now; /* of the event that is being handled */
    fc_trail recent[FC_RECENTS];
    fc_trail *cpus;
    fc_rank_notes *ranks;
    bool *is_timed;             /* after the run: whether the result is about each rank */
    fc_causes period_starts[2]; /* the path at the start and the end of the last steady period */
    fc_causes skipped;
    double *link_bytes;  /* that have entered each link */
    fc_egress *egresses; /* indexed by link */
    fc_route route;
    fc_timeline *timeline; /* NULL unless it is watched */
};

static inline fc_request_notes *fc_notes_of(const fc_observer *self, fc_request *request)
{
    return (fc_request_notes *)(void *)((char *)request + self->run.notes_offset);
}

static inline fc_trail *fc_cpu_trail(const fc_observer *self, int rank, int cpu)
{
    return &self->cpus[(size_t)rank * self->run.program->cpus + cpu];
}

static inline fc_trail fc_trail_extend(fc_trail trail, fc_ticks delay, fc_cause cause)
{
    trail.end += delay;
    trail.spent.of[cause] += delay;
    return trail;
}

/* Adds to the links' loads the bytes of a send that was skipped `times` times. */
void fc_observer_carry(fc_observer *self, const fc_op *send, double times);
