/* The state of a program of jobs, and what its files offer one another.
 *
 *     program.c  sets it up, and numbers the endpoints
 *     rounds.c   starts the jobs' rounds, and passes operations between them and the executor
 *     results.c  reports each job's mean round */
#pragma once

#include "models/runtime/cost_tables.h"
#include "models/runtime/jobs/jobs.h"

/* The pauses that the program adds around a job's own operations. */
typedef enum {
    FC_NO_PAUSE,
    FC_UNTIL_START,  /* of the job; every rank has one */
    FC_UNTIL_END,    /* of a round, whose last completion may have been reported early */
    FC_UNTIL_OTHERS, /* have ended, if they do so at the same instant as a background job's round */
} fc_job_pause;

/* The whole program's number for each of a job's own, and the reverse. 0 until first needed. */
typedef struct {
    uint8_t whole[UINT8_MAX + 1], own[UINT8_MAX + 1];
} fc_renumbering;

typedef struct {
    fc_job_setup *setup;
    /* What its program is built on. The platform has only its own slow ranks, by its numbers. */
    fc_environment environment;
    fc_platform platform;
    bool *taken_nodes;
    int *endpoints; /* the whole program's number for each of its own */

    /* Of the present round: */
    fc_program *program;
    fc_ticks began;
    fc_ticks *rank_ends; /* since `began` */
    uint64_t unfinished, messages;
    double network_bytes;
    fc_renumbering profiles, corrections;

    /* Of all its rounds: */
    int rounds;
    json_t *mean;            /* of the results of those that have been reported */
    fc_ticks running, alone; /* how long it has run, and how much of that with no other job */
    bool is_running;
    int quiet_rounds;             /* since the jobs in the foreground last finished an operation */
    uint64_t foreground_finished; /* what that count was when its last round ended */
} fc_shared_job;

typedef struct {
    fc_shared_job *job;
    int own;            /* its number in the job */
    fc_job_pause pause; /* while it has one, it has no other operation */
} fc_job_endpoint;

typedef struct {
    fc_program program;
    fc_diagnostics *diagnostics;
    const fc_platform *platform;
    fc_shared_job *jobs;
    int count;
    fc_job_endpoint *endpoints;
    GArray *locations, *switch_nodes;
    bool *picks_nics, *takes_early_completions;
    fc_cost_tables costs;

    int running;
    fc_ticks last_change; /* of `running` */
    /* The jobs that are not in the background: how many have yet to end, their unfinished
     * operations other than messages, and all the operations that they have finished. */
    struct {
        int left;
        uint64_t working, finished;
    } foreground;
    double most_quiet_rounds;
    bool stopped_background; /* early, because the foreground seemed to be in a deadlock */
} fc_jobs;

static inline fc_job_endpoint *fc_job_endpoint_of(const fc_program *program, int endpoint)
{
    return &((const fc_jobs *)program)->endpoints[endpoint];
}

/* rounds.c: the callbacks of the program. */
void fc_jobs_start(fc_program *program, int endpoint, fc_ops *ready);
fc_program_listener fc_jobs_started, fc_jobs_finished;
double fc_jobs_audit(fc_program *program);
char *fc_jobs_locate(const fc_program *program, const fc_op *op);
fc_causes fc_jobs_apportion(const fc_program *program, const fc_op *op);

/* results.c: adds the round that has ended to the job's mean. */
void fc_jobs_report_round(fc_shared_job *job);
void fc_jobs_report(const fc_program *program, json_t *result);
void fc_jobs_mark_timed(const fc_program *program, bool *is_timed);
