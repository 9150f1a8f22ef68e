/* Executors are the processes between which the Big Data stacks exchange weights and gradients.
 * With `local_sum`, all the workers of a node form one executor, and the first of them, its leader,
 * sends and receives for them. Otherwise each worker is an executor and its own leader. */
#pragma once

#include "models/workload/training/job/step.h"

typedef struct {
    int count;
    int *leaders;             /* the leading worker of each executor */
    int *of_worker;           /* the executor of each worker */
    const fc_grouping *teams; /* the workers, grouped by executor */
} fc_executors;

fc_executors fc_executors_of(const fc_training *job, fc_routine *routine);
fc_executors fc_nodes_of(fc_routine *routine); /* one for each node, whatever `local_sum` says */
void fc_executors_clear(fc_executors *executors);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_executors, fc_executors_clear)

static inline int fc_executor_count(const fc_training *job)
{
    return job->local_sum ? job->nodes : job->workers;
}

/* Adds a collective among the workers of each executor. */
void fc_executors_call(const fc_executors *executors, fc_routine *routine, fc_track *track,
                       const char *collective, uint64_t bytes);

/* A grouping with one group, of all the leaders. */
const fc_grouping *fc_executors_leaders(const fc_executors *executors, fc_routine *routine);

/* Adds the middle of a step without overlap: the leader broadcasts the weights to its executor's
 * workers, they all compute, and their gradients are reduced to the leader. */
void fc_executors_compute(const fc_training *job, const fc_executors *executors,
                          fc_routine *routine, fc_track *main);

/* Builds the whole step of the workers that are not leaders, which is only that middle. */
void fc_executors_build_others(const fc_training *job, const fc_executors *executors,
                               fc_routine *routine);

/* Gives a track to the workers that are not leaders. */
void fc_executors_give_others(const fc_executors *executors, fc_routine *routine, fc_track *track);

/* The size of an executor's shard, when the gradients are divided evenly among `executors`. */
uint64_t fc_shard_bytes(const fc_training *job, int executor, int executors);

/* How long after the start of a stage an executor's Spark task starts. The driver launches them one
 * by one. */
static inline double fc_spark_launch_s(const fc_spark *spark, int executor)
{
    return spark->stage_s + (executor + 1) * spark->task_s;
}

/* The thread that serves the connection between two members. It is the same at both ends. */
static inline uint8_t fc_connection_thread(const fc_training *job, int one, int other)
{
    return (uint8_t)(1 + (one + other) % job->threads);
}

/* The time to add `bytes` into a buffer of `total_bytes`, which is faster if that fits in cache. */
double fc_adding_s(const fc_work_rates *rates, uint64_t bytes, uint64_t total_bytes);
