/* What the steps of all patterns share: the reading of input, the wait for the slowest worker, and
 * the executors among which the Big Data stacks exchange. */
#pragma once

#include "models/workload/training/job.h"

/* The numbers of a worker's tracks after the main one. */
enum {
    FC_GRADIENT_TRACK = 1,
    FC_WEIGHT_TRACK,
    FC_FETCH_TRACK,  /* reads its input */
    FC_SUPPLY_TRACK, /* reads that of others from its node's disk */
    FC_FIRST_FREE_TRACK,
};

/* Beside the connection for data, between two members. */
enum { FC_REQUEST_CONNECTION = 1, FC_INPUT_CONNECTION };

/* The routine of the job's step, or of what Spark does before the first. */
fc_routine *fc_training_routine(const fc_training *job, bool starts_up);

/* How many deviations the longest of so many exponential delays lies above their mean. A step's
 * delays are one-sided, which the normal distribution's are not. */
double fc_expected_maximum(int count);

/* A worker's main track has these before its passes, and at its end. */
void fc_training_begin(const fc_training *job, fc_track *main);
void fc_training_end(const fc_training *job, fc_track *main);

/* With `local_sum` an executor is a node, which its first worker leads; otherwise it is a worker.
 */
typedef struct {
    int count;
    int *leaders;
    int *of_worker;
    const fc_grouping *teams;
} fc_executors;

fc_executors fc_executors_of(const fc_training *job, fc_routine *routine);
fc_executors fc_nodes_of(fc_routine *routine); /* as if each node were one */
void fc_executors_clear(fc_executors *executors);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_executors, fc_executors_clear)

static inline int fc_executor_count(const fc_training *job)
{
    return job->local_sum ? job->nodes : job->workers;
}

/* Adds a call among the workers of each executor. */
void fc_executors_call(const fc_executors *executors, fc_routine *routine, fc_track *track,
                       const char *collective, uint64_t bytes);

/* The one group of all the leaders. */
const fc_grouping *fc_executors_leaders(const fc_executors *executors, fc_routine *routine);

/* Adds the middle of a step that overlaps nothing: the leader hands out the weights, all compute,
 * and it collects the gradients. The second gives that step to the workers that lead no executor.
 */
void fc_executors_compute(const fc_training *job, const fc_executors *executors,
                          fc_routine *routine, fc_track *main);
void fc_executors_build_others(const fc_training *job, const fc_executors *executors,
                               fc_routine *routine);

/* Gives a track to the workers that lead no executor. */
void fc_executors_give_others(const fc_executors *executors, fc_routine *routine, fc_track *track);

/* The gradients' bytes that an executor owns, where they are divided evenly. */
uint64_t fc_shard_bytes(const fc_training *job, int executor, int executors);

/* When Spark's driver, which launches a stage's tasks one by one, has launched an executor's. */
static inline double fc_spark_launch_s(const fc_spark *spark, int executor)
{
    return spark->stage_s + (executor + 1) * spark->task_s;
}

/* The thread that serves the connection between two members, at both its ends. */
static inline uint8_t fc_connection_thread(const fc_training *job, int one, int other)
{
    return (uint8_t)(1 + (one + other) % job->threads);
}

/* The seconds to add this many bytes to a sum of `total_bytes`. */
double fc_adding_s(const fc_work_rates *rates, uint64_t bytes, uint64_t total_bytes);

/* Gives the workers their tracks for input. */
void fc_input_build(const fc_training *job, fc_routine *routine);
