/* The state of a program of routines, and what its files offer one another.
 *
 *     program.c      sets it up
 *     estimate.c     estimates its work
 *     tracks.c       advances the tracks
 *     steps.c        decides how many steps each job runs, and reports their times
 *     contention.c   slows computation by the calls that overlap it
 *     repeats.c      adds the repetitions that were left out of a step
 *     connections.c  lists who sends to whom, from which contended.c finds where traffic can meet
 *     replicas.c     simulates one replica for all that likeness.c finds alike
 *     uncertainty.c  follows how far condensed calls may have moved each track's clock */
#pragma once

#include "models/runtime/sends.h"
#include "models/runtime/tracks/routine.h"

/* A job is a routine that is running. */
typedef struct {
    fc_routine *routine;
    int *ranks;       /* the program's rank for each member */
    GPtrArray *sites; /* in the order in which they were made */
    int followers;    /* the workers that others stand for; see replicas.c */
    uint8_t profile;  /* of its sends outside calls */
    int granted;      /* the steps that it is to run, so far */
    fc_ticks granted_at;
    bool closed;             /* no more steps will be granted */
    int lagging;             /* workers that have yet to finish the routine's own number of steps */
    int started;             /* workers that have finished their first step */
    fc_tally sent;           /* in all its steps */
    double skipped_messages; /* those among them that were not simulated one by one */
} fc_job_state;

/* A call that a worker makes with its followers. */
typedef struct {
    int members; /* that have yet to leave */
    fc_ticks first_exit, uncertainty;
} fc_followed_call;

/* Where one rank stands on one of its tracks. */
typedef struct fc_track_state {
    const fc_track_task *tasks;
    int count;
    int next, unfinished; /* the task to start, and how many of those before it are under way */
    int done;             /* all the tasks before this one have finished */
    int wanted;           /* the least `done` that one of its waiters waits for */
    int rank;
    int steps;                                    /* finished, if it runs free */
    struct fc_track_state *waiters, *next_waiter; /* a list of the tracks that wait for it */
    fc_uncertain_clock clock;                     /* when it last finished a task or a wait */
    int thread_blocks;                            /* that its calls under way occupy */
    bool waits, has_ended, runs_free;
    fc_followed_call call;
    fc_ticks held_back; /* how long it has waited for followers in all */
} fc_track_state;

/* What a member has done so far. */
typedef struct {
    fc_ticks spent[FC_ACTIVITY_COUNT];
    fc_ticks clock; /* up to which its time is accounted for */
    int steps;
    fc_tally sent; /* by it, or to it by a server or a switch */
} fc_account;

typedef struct fc_member_state {
    fc_job_state *job; /* NULL for a rank that is in none */
    int member;        /* its number in the job */
    fc_track_state *tracks;
    int track_count, busy_tracks;
    fc_ticks began;
    fc_account account, counted; /* now, and after the last step that counts */
    /* Of an asynchronous worker: its account before the first step that counts, once it is known.
     */
    fc_account uncounted;
    bool has_done_steps; /* it is a worker that no longer lags */
    GArray *marks;       /* its account at each FC_TRACK_MARK; NULL when it has none */
    /* Of the messages that have left for it outside calls: the latest time at which one did, and
     * the latest at which one may have, given its sender's uncertainty. */
    fc_ticks last_sent, latest_possible;
    struct {
        int thread_blocks; /* of all its tracks but the main one */
        enum { FC_GPU_IDLE, FC_GPU_COMPUTES, FC_GPU_CATCHES_UP } stage;
        fc_ticks since, lost; /* the computation that calls have displaced, up to `since` */
    } gpu;
    /* See replicas.c. A worker has a leader, or followers, or neither. */
    struct fc_member_state *leader, *next_follower;
    int followers;
} fc_member_state;

typedef struct {
    fc_program program;
    fc_diagnostics *diagnostics;
    const fc_platform *platform;
    fc_calls *calls;
    GPtrArray *routines;
    fc_job_state *jobs;
    int lagging_jobs;
    GArray *locations;        /* of the ranks that were placed, and then of the servers */
    fc_member_state *members; /* by rank */
    fc_track_state *tracks;   /* of all the members */
    GPtrArray *runnable;      /* tracks that may be able to go on */
    fc_condenser_client condenser_client;
    fc_condenser *condenser; /* NULL when no call is condensed */
    bool *is_contended;      /* for each link; NULL if that is not known */
    /* Of the event that is being handled: */
    fc_ticks now;
    fc_ops *ready;
} fc_routines;

/* The token of an operation or a call has its track, and then the activity that it counts as. */
enum { FC_ACTIVITY_BITS = 3 };

static inline fc_track_state *fc_track_of_token(const fc_routines *self, uint32_t token)
{
    return &self->tracks[token >> FC_ACTIVITY_BITS];
}

/* The state that holds what a worker has done: its own, or its leader's. */
static inline fc_member_state *fc_state_of_worker(const fc_routines *self, const fc_job_state *job,
                                                  int worker)
{
    fc_member_state *own = &self->members[job->ranks[worker]];
    return own->leader ? own->leader : own;
}

/* estimate.c */
fc_work fc_routines_estimate(fc_program *program, fc_shortcuts allowed);

/* tracks.c: the callbacks of the program and of its calls. */
void fc_routines_start(fc_program *program, int rank, fc_ops *ready);
fc_program_listener fc_routines_finished;
void fc_routines_left_call(fc_program *program, int rank, uint32_t token, fc_ticks time,
                           fc_ops *ready);
double fc_routines_count_replayed(fc_program *program, const fc_condensed_site *site, int rank,
                                  fc_tally traffic);
fc_causes fc_routines_apportion(const fc_program *program, const fc_op *op);

/* uncertainty.c: a track has waited for another of its member. */
void fc_uncertainty_join(fc_track_state *track, const fc_track_state *other, fc_ticks now);
void fc_uncertainty_end_step(fc_member_state *member, fc_ticks now);
void fc_uncertainty_receive(const fc_member_state *member, fc_track_state *track);
/* The callbacks of the condenser. */
fc_uncertain_clock *fc_uncertainty_clock_of(fc_program *program, int rank, int stream);
void fc_uncertainty_send(fc_program *program, const fc_op *send, fc_ticks end, fc_ticks added);
/* After the run, as a share of the job's time. */
double fc_uncertainty_of_job(const fc_routines *self, const fc_job_state *job);

/* contention.c: the calls of a track now occupy this many multiprocessors. */
void fc_contention_occupy(fc_routines *self, fc_track_state *track, int thread_blocks);
void fc_contention_begin_computing(fc_routines *self, fc_member_state *member);
/* Returns how much longer the main track has to compute, to make up for what it lost. */
fc_ticks fc_contention_end_computing(fc_routines *self, fc_member_state *member);

/* connections.c: fills in the peer and the connection of a member's send or receive. */
void fc_routines_address(const fc_job_state *job, int member, const fc_track_task *task, fc_op *op);
/* Visits a send on each connection outside calls, with `site` NULL, and on each
 * between two ranks in a call that spans nodes. */
typedef void fc_connection_visitor(void *context, const fc_op *send, const fc_call_site *site);
void fc_connections_visit(const fc_job_state *job, fc_connection_visitor *visit, void *context);

/* contended.c: NULL if the routes are not known before the run. */
bool *fc_find_contended_links(const fc_routines *routines, fc_fabric *fabric);

/* likeness.c: for each worker of the only job, the first that is alike. NULL if no two are. */
int *fc_find_alike_workers(const fc_routines *routines, fc_fabric *fabric);

/* replicas.c */
void fc_replicas_choose_leaders(fc_routines *self, fc_fabric *fabric);
/* A leader has entered a call that spans replicas, so its followers do. */
void fc_replicas_enter(fc_routines *self, fc_track_state *track, const fc_call_site *site,
                       fc_call_entry entry);
/* That leader or one of its followers has left the call. Returns whether it was the last. */
bool fc_replicas_leave(fc_routines *self, fc_track_state *track, int rank);
/* After the run: the largest share of its time for which a leader waited for its followers. */
double fc_replicas_held_back(const fc_routines *self);

/* repeats.c */
void fc_repeats_mark(fc_member_state *member);
/* After the run, adds what was left out to a job's accounts. Returns the share by which that may be
 * off. */
double fc_repeats_extend(fc_routines *self, fc_job_state *job);

/* steps.c: whether a job has another step after `steps` of them. */
bool fc_steps_go_on(fc_routines *self, fc_job_state *job, int steps);
/* Counts the step that a member has just finished, and returns whether it has another. */
bool fc_steps_count(fc_routines *self, fc_member_state *member);
double fc_steps_progress(const fc_program *program);
void fc_steps_report(const fc_program *program, json_t *result);
/* The time of several jobs is that of the slowest, so this marks its workers. */
void fc_steps_mark_timed(const fc_program *program, bool *is_timed);
