/* What the ranks of a job do in every step, as tracks of tasks.
 *
 * A rank works through each of its tracks in order, and the tracks run side by side and wait for
 * one another, as a GPU's streams do. Ranks that do the same share a track, so that a rank's own
 * state is a few counters. */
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
    FC_ACTIVITY_COUNT
} fc_activity;

/* The key of each in a result. */
extern const char *const fc_activity_keys[FC_ACTIVITY_COUNT];

typedef enum {
    FC_TRACK_COMPUTE,
    FC_TRACK_PAUSE,
    FC_TRACK_SEND,
    FC_TRACK_RECV,
    FC_TRACK_SHARE, /* work on the fc_resource in `peer` */
    FC_TRACK_CALL,
    FC_TRACK_AWAIT,
    FC_TRACK_MARK, /* on a main track, between repetitions; see fc_repeat */
} fc_track_task_kind;

/* The bus is that of one GPU, and the adapter leads to all those of a node. */
typedef enum { FC_DISK, FC_ADAPTER, FC_GPU, FC_BUS } fc_resource;

enum {
    FC_MAIN_TRACK = 0, /* only the first FC_CALL_STREAMS tracks can make calls */

    FC_AT_ONCE = INT_MAX,
    FC_MOST_THREADS = 128,
};

typedef struct {
    union {
        double seconds;
        uint64_t bytes;
        fc_call_site *site;
    };
    int peer;     /* a member of the job, or the track that is awaited */
    uint32_t tag; /* or how many of that track's tasks must have finished */
    int beside;   /* it starts while at most this many of its track's tasks are unfinished */
    uint8_t kind, activity;
    uint8_t thread; /* whose time it takes */
    uint8_t connection : 4;
    bool relative : 1;   /* `peer` counts on from the member itself */
    bool to_partner : 1; /* between a worker and the member that stands for its remote GPU */
} fc_track_task;

typedef struct {
    GArray *tasks;
    int number;     /* among the tracks of its members */
    int members;    /* that run it */
    bool runs_free; /* it goes from step to step without waiting for its member's other tracks */
} fc_track;

/* Work that a step repeats more often than it is simulated. The workers' marks count from 0. */
typedef struct {
    int first_mark;
    int measured; /* the repetitions after that mark, each up to the next mark */
    double left_out;
} fc_repeat;

typedef struct {
    const fc_environment *environment;
    int workers;
    GArray *locations; /* of the members: the workers, and then any that only serve them */
    const int *ranks;  /* the workers' among those that were placed */
    GPtrArray *tracks; /* for each member, an array of its tracks, with gaps */
    GPtrArray *all_tracks, *groupings;
    GHashTable *sites;
    GArray *repeats;                 /* of fc_repeat; only for a routine of one step */
    json_t *results;                 /* further keys for the result; may be NULL */
    fc_connection_profiles profiles; /* of its sends */
    bool relayed;
    int ranks_per_gpu, first_partner;
    int steps;
    double delay_s,
        stagger_s;     /* a worker starts after the first, and the second for each before it */
    bool asynchronous; /* so that each worker has a step time of its own */
    fc_activity idle;  /* of a worker that has finished its step before another */
} fc_routine;

/* Takes `ranks`. The setting is used until the routine has become a program. */
fc_routine *fc_routine_new(const fc_environment *environment, int *ranks, int workers);
void fc_routine_free(void *routine);

/* Returns the new member's number. */
int fc_routine_add_server(fc_routine *routine, fc_location location);

static inline fc_location fc_routine_location(const fc_routine *routine, int member)
{
    return g_array_index(routine->locations, fc_location, member);
}

/* A track that the routine owns, which is the one of that number for the members that it is given.
 */
fc_track *fc_routine_track(fc_routine *routine, int number);
void fc_routine_give(fc_routine *routine, int member, fc_track *track);

/* The same, given to every worker. */
fc_track *fc_routine_common_track(fc_routine *routine, int number);

/* Groups the workers as MPI_Comm_split does. Colours count from 0, and -1 is for none. */
const fc_grouping *fc_routine_split(fc_routine *routine, const int *colours);

/* Groups of `size` workers that are `stride` apart. */
const fc_grouping *fc_routine_split_evenly(fc_routine *routine, int size, int stride);

/* The site of a call, which the routine owns. */
fc_call_site *fc_routine_site(fc_routine *routine, fc_site_request request);

static inline void fc_track_add(fc_track *track, fc_track_task task)
{
    g_array_append_val(track->tasks, task);
}

/* These add nothing where there is nothing to do. */
void fc_track_compute(fc_track *track, double seconds, fc_activity activity);
void fc_track_pause(fc_track *track, double seconds, fc_activity activity);
void fc_track_call(fc_track *track, fc_call_site *site, fc_activity activity);

/* Waits for all that `other` has so far, unless that is the track itself. */
void fc_track_await(fc_track *track, const fc_track *other, fc_activity activity);

/* Waits for the first `count` tasks of a track, or for all of them with FC_AT_ONCE. */
void fc_track_await_number(fc_track *track, int number, int count, fc_activity activity);

/* Takes an array of routines, whose workers are distinct. NULL after an error.
 * The result gives the mean step. Of several routines it has that of each in "job_results", while
 * all the others ran. */
fc_program *fc_routines_program(fc_diagnostics *diagnostics, GPtrArray *routines);
