/* A routine: what the ranks of a job do in every step. Training and md are described this way.
 *
 * A track is a list of tasks. A rank works through each of its tracks in order, and its tracks run
 * side by side and wait for one another, as a GPU's streams do. For example, the main track
 * computes the backward pass, and a second one waits for each bucket and allreduces it.
 *
 * Ranks that do the same share a track, so a rank's own state is a few counters. That makes this
 * far more compact than a source (../sources/source.h) for a step on thousands of GPUs.
 *
 * A job's members are its workers, and then any ranks that only serve them: parameter servers, and
 * the stand-ins of remote GPUs. */
#pragma once

#include "models/runtime/environment.h"
#include "models/runtime/tracks/site.h"

/* What the time of a worker's main track counts as. */
typedef enum {
    FC_COMPUTING,
    FC_COMMUNICATING,
    FC_READING,
    FC_IN_BUBBLE,
    FC_SCHEDULING,
    FC_REACHING_GPU,
    FC_AWAITING_EXPERTS, /* the busiest of its group */
    FC_ACTIVITY_COUNT
} fc_activity;

/* The key of each in a result. */
extern const char *const fc_activity_keys[FC_ACTIVITY_COUNT];

typedef enum {
    FC_TRACK_COMPUTE,
    FC_TRACK_PAUSE,
    FC_TRACK_SEND,
    FC_TRACK_RECV,
    FC_TRACK_SHARE, /* work on the fc_resource in `peer`, which others may be using too */
    FC_TRACK_CALL,  /* of a collective; only on the first FC_CALL_STREAMS tracks */
    FC_TRACK_AWAIT, /* until `tag` tasks of the member's track number `peer` have finished */
    FC_TRACK_MARK,  /* on a main track, between repetitions; see fc_repeat */
} fc_track_task_kind;

/* Each GPU has a bus of its own. The adapter connects a node to all its remote GPUs. */
typedef enum { FC_DISK, FC_ADAPTER, FC_GPU, FC_BUS } fc_resource;

enum { FC_MAIN_TRACK = 0, FC_AT_ONCE = INT_MAX, FC_MOST_THREADS = 128 };

typedef struct {
    union {
        double seconds;
        uint64_t bytes;
        fc_call_site *site;
    };
    int peer; /* of a message: a member of the job */
    uint32_t tag;
    /* It starts once at most this many of its track's earlier tasks are unfinished. So 0 waits for
     * them all, and FC_AT_ONCE for none. */
    int beside;
    uint8_t kind, activity;
    uint8_t thread;         /* the CPU that does it */
    uint8_t connection : 4; /* messages on different ones do not queue behind one another */
    bool relative : 1;      /* `peer` is an offset from the member itself */
    bool to_partner : 1;    /* between a worker and the stand-in of its remote GPU */
} fc_track_task;

typedef struct {
    GArray *tasks;
    int number;     /* among the tracks of its members */
    int members;    /* that run it */
    bool runs_free; /* it goes from step to step without waiting for its member's other tracks */
} fc_track;

/* Work that a step repeats more often than it is simulated. Each worker's main track has a mark
 * before and after each measured repetition, and the marks count from 0. */
typedef struct {
    int first_mark;
    int measured;    /* repetitions, from that mark on */
    double left_out; /* repetitions that are taken to go as the measured ones did */
} fc_repeat;

typedef struct {
    const fc_environment *environment;
    int workers;
    GArray *locations; /* of the members */
    const int *ranks;  /* for each worker, its rank among those that were placed */
    /* Optional: for each worker, the number of its replica. Only calls may join replicas. */
    int *replica_of;
    GPtrArray *tracks; /* for each member, an array of its tracks by number, with gaps */
    GPtrArray *all_tracks, *groupings;
    GHashTable *sites;
    GArray *repeats;                 /* of fc_repeat; only for a routine of one step */
    json_t *results;                 /* further keys for the result; may be NULL */
    fc_connection_profiles profiles; /* of its messages outside calls */
    bool relayed;                    /* those messages have FC_OP_RELAYED */
    /* Of a worker's GPU, which its computation shares with the calls of its other tracks. With 0
     * those calls do not slow it. */
    int multiprocessors;
    int ranks_per_gpu;
    int first_partner; /* the member that stands for worker 0's remote GPU */
    int steps;
    double delay_s, stagger_s; /* worker w starts at delay_s + w * stagger_s */
    bool asynchronous;         /* each worker has a step time of its own */
    fc_activity
        idle; /* what a worker's time counts as when it has finished its step before others */
} fc_routine;

/* Takes `ranks`. The environment is used until the routine has become a program. */
fc_routine *fc_routine_new(const fc_environment *environment, int *ranks, int workers);
void fc_routine_free(void *routine);

/* Returns the new member's number. */
int fc_routine_add_server(fc_routine *routine, fc_location location);

static inline fc_location fc_routine_location(const fc_routine *routine, int member)
{
    return g_array_index(routine->locations, fc_location, member);
}

/* A new track, which the routine owns. Each member that it is given to runs it as its track
 * `number`. */
fc_track *fc_routine_track(fc_routine *routine, int number);
void fc_routine_give(fc_routine *routine, int member, fc_track *track);

/* A new track that is given to every worker. */
fc_track *fc_routine_common_track(fc_routine *routine, int number);

/* Groups the workers as MPI_Comm_split does. Colours count from 0, and -1 is for none. */
const fc_grouping *fc_routine_split(fc_routine *routine, const int *colours);

/* One group of all the workers. */
const fc_grouping *fc_routine_all_workers(fc_routine *routine);

/* The site of a call, which the routine owns. Equal requests give the same site. */
fc_call_site *fc_routine_site(fc_routine *routine, fc_site_request request);

static inline void fc_track_add(fc_track *track, fc_track_task task)
{
    g_array_append_val(track->tasks, task);
}

/* These add nothing where there is nothing to do. */
void fc_track_compute(fc_track *track, double seconds, fc_activity activity);
void fc_track_pause(fc_track *track, double seconds, fc_activity activity);
void fc_track_call(fc_track *track, fc_call_site *site, fc_activity activity);

/* Waits for the tasks that have been added to `other` so far, unless that is the track itself. */
void fc_track_await(fc_track *track, const fc_track *other, fc_activity activity);

/* Waits for the first `count` tasks of a track, or for all of them with FC_AT_ONCE. */
void fc_track_await_number(fc_track *track, int number, int count, fc_activity activity);

/* Takes an array of routines that share no worker, and runs them as concurrent jobs. The result
 * gives the mean step or, for several jobs, that of each in "job_results". NULL after an error. */
fc_program *fc_routines_program(fc_diagnostics *diagnostics, GPtrArray *routines);
