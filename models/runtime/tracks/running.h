/* The state of a program of routines: program.c sets it up, tracks.c advances it, meetings.c runs
 * its calls, and steps.c decides how many steps there are and reports their times. */
#pragma once

#include "models/runtime/tracks/routine.h"

typedef struct fc_meeting fc_meeting;

typedef struct {
    fc_meeting *meetings; /* under way, oldest first */
    int first_switch;     /* among the program's endpoints; 0 when it has none */
    int network_switches; /* which come before those of its nodes */
    uint16_t serial;
} fc_group_state;

typedef struct {
    fc_routine *routine;
    int *ranks;              /* the program's, for each member */
    fc_group_state **groups; /* of each grouping */
    const fc_primitives *primitives;
    uint8_t profile;
    int granted; /* the steps that it is to run, so far */
    fc_ticks granted_at;
    bool closed;             /* no more will be granted */
    int lagging;             /* workers that have yet to finish the routine's own number of steps */
    fc_tally sent;           /* in all its steps */
    double skipped_messages; /* those among them that were not simulated one by one */
} fc_job_state;

/* One call by one group. */
struct fc_meeting {
    fc_meeting *next;
    fc_job_state *job;
    const fc_group *group;
    fc_group_state *state;
    const fc_call_form *form;
    /* It has one of these two. */
    fc_program *inner;
    struct fc_condensed *condensed;
    uint16_t context;
    int track, entered, unfinished;
    int own_unfinished[]; /* of each member */
};

typedef struct fc_track_state {
    const fc_track_task *tasks;
    int count;
    int next, unfinished; /* the task to start, and how many of those before it are under way */
    int done;             /* all the tasks before this one have finished */
    int wanted;           /* the least `done` that a waiter waits for */
    int rank;
    int steps; /* finished, if it runs free */
    struct fc_track_state *waiters, *next_waiter;
    fc_meeting *meeting;
    int position;         /* in the meeting */
    fc_ticks clock;       /* when it last finished a task or a wait */
    fc_ticks uncertainty; /* of that clock; see uncertainty.c */
    bool waits, has_ended, runs_free;
} fc_track_state;

typedef struct {
    fc_ticks spent[FC_ACTIVITY_COUNT];
    fc_ticks clock; /* up to which its time is accounted for */
    int steps;
    fc_tally sent; /* by it, or to it by a server or a switch */
} fc_account;

typedef struct {
    fc_job_state *job; /* NULL for a rank that is in none */
    int member;
    fc_track_state *tracks;
    int track_count, busy_tracks;
    fc_ticks began;
    fc_account account, counted; /* now, and after the last step that counts */
    GArray *marks;               /* its account at each; NULL when it has none */
    struct {
        fc_ticks sent_at, latest; /* the second with its sender's uncertainty */
    } mail;                       /* of the messages that have left for it, outside calls */
} fc_member_state;

typedef struct {
    fc_program program;
    GPtrArray *routines;
    fc_job_state *jobs;
    int lagging_jobs;
    fc_member_state *members;
    fc_track_state *tracks;
    GPtrArray *stirred; /* tracks that may be able to go on */
    GArray *locations, *profiles, *switch_nodes;
    GPtrArray *switch_groups;
    int first_cpu[FC_CALL_TRACKS]; /* for the calls of each track */
    double tolerance;
    fc_noise noise;
    fc_attempt *attempt;
    struct fc_condenser *condenser; /* NULL when no call is condensed */
    bool condenses_between_nodes;
    fc_diagnostics *diagnostics;
    fc_ticks now;
    fc_ops *ready;
} fc_routines;

/* -1 for the network's switches. */
static inline int fc_routines_node(const fc_routines *self, int endpoint)
{
    const fc_program *program = &self->program;
    return endpoint < program->ranks ? program->locations[endpoint].node
                                     : program->switch_nodes[endpoint - program->ranks];
}

/* Counts a send in the job's tally and in a worker's. */
void fc_routines_count(fc_routines *self, fc_job_state *job, const fc_op *send);

void fc_routines_start(fc_program *program, int rank, fc_ops *ready);
fc_program_listener fc_routines_finished;
fc_causes fc_routines_apportion(const fc_program *program, const fc_op *op);

/* The track that issued an operation outside a call. */
fc_track_state *fc_track_of_task(const fc_routines *self, const fc_op *op);

/* One of a track's tasks has finished. */
void fc_track_release(fc_routines *self, fc_track_state *track, fc_activity activity);

/* Enters a track into a call, from which it is released later. False when it has no part in it. */
bool fc_meeting_enter(fc_routines *self, fc_track_state *track, fc_call_site *site);
void fc_meeting_finished(fc_routines *self, const fc_op *op);
fc_causes fc_meeting_apportion(const fc_routines *self, const fc_op *op);
void fc_meetings_free(fc_meeting *first);

/* The program's endpoint for one of a call's ranks or switches. */
int fc_meeting_endpoint(const fc_meeting *meeting, int position);
int fc_meeting_track(const fc_op *op);
int fc_meeting_first_channel(const fc_meeting *meeting);

/* Turns an operation in the call's own numbering into one of the program. */
void fc_meeting_translate(const fc_routines *self, const fc_meeting *meeting, fc_op *op);

/* A track has waited for another of its member, its member has ended a step, it has received a
 * message, and a message has left the links with some uncertainty of its own. */
void fc_uncertainty_join(fc_track_state *track, const fc_track_state *other, fc_ticks now);
void fc_uncertainty_end_step(fc_member_state *member, fc_ticks now);
void fc_uncertainty_receive(const fc_member_state *member, fc_track_state *track);
void fc_uncertainty_send(fc_routines *self, const fc_op *send, fc_ticks end, fc_ticks added);

/* After the run, as a share of the job's time. */
double fc_uncertainty_of_job(const fc_routines *self, const fc_job_state *job);

void fc_repeats_mark(fc_member_state *member);

/* After the run, adds what was left out to a job's accounts. Returns the share by which that may be
 * off. */
double fc_repeats_extend(fc_routines *self, fc_job_state *job);

/* Whether a job has a step after so many. */
bool fc_steps_go_on(fc_routines *self, fc_job_state *job, int steps);

/* The same for a member that has just finished one, which this counts. */
bool fc_steps_count(fc_routines *self, fc_member_state *member);

double fc_steps_progress(const fc_program *program);
void fc_steps_report(const fc_program *program, json_t *result);

/* The time of several jobs is that of the slowest. */
void fc_steps_mark_timed(const fc_program *program, bool *is_timed);
