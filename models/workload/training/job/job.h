/* A training job: one model, trained by a set of ranks, which are called its workers.
 * docs/training.md describes the model of a step. */
#pragma once

#include "models/workload/gpus.h"
#include "models/workload/training/layout/layout.h"
#include "models/workload/training/model/model.h"

#define FC_EXCHANGE_FOLDER "scenarios/exchanges"

typedef struct fc_training fc_training;

/* A pattern is a way for the workers to exchange their gradients. Each is one file, and one row of
 * the table in exchange.c. */
typedef struct {
    const char *name;
    const fc_key_table *keys; /* the keys that only this pattern has; may be NULL */
    bool can_overlap;         /* it has the key `overlap` */
    /* Its executors exchange messages directly, so it has their keys. Otherwise it calls the
     * library's collectives, and has the key `algorithm`. */
    bool has_executors;
    /* Reads the pattern's keys, sets the job's `alone_s` and `tasks`, and describes the job further
     * in `result`. */
    void (*prepare)(fc_diagnostics *diagnostics, fc_training *job, json_t *result);
    /* Adds the tracks of one step to the routine. */
    void (*build)(const fc_training *job, fc_routine *routine);
} fc_pattern;

typedef struct {
    int count;
    uint64_t partition_bytes; /* 0 when variables are sent whole */
    bool dedicated, asynchronous, pulls_first;
} fc_servers;

typedef struct {
    uint64_t sample_bytes;
    uint64_t bytes;  /* that a worker reads in a step; 0 when reading is not simulated */
    double locality; /* the share of them that is on its own node */
    bool prefetch;
} fc_input;

typedef struct {
    bool given;             /* the job runs under Spark */
    double stage_s, task_s; /* the driver's time to launch a stage, and each of its Spark tasks */
    bool broadcast;
} fc_spark;

struct fc_training {
    const fc_environment *environment;
    fc_value *own_keys; /* what the user wrote */
    fc_value *keys;     /* the same, laid over the platform's profiles and the exchange's keys */
    const fc_pattern *pattern;
    char *exchange; /* its name */
    fc_model model;

    int workers, nodes;
    int *ranks;                      /* the scenario's rank of each worker */
    int replicas, batch;             /* the copies of the model, and each one's samples in a step */
    int value_bytes, gradient_bytes; /* the size of one element of each kind */
    bool uses_fp8; /* in the products with a transformer's weights; other values have 16 bits */

    fc_device device;   /* the platform's, with the job's efficiencies and launch time */
    double step_time_s; /* as measured on one rank; 0 when it is estimated from the device */
    double overhead_s, spread;
    double alone_s; /* a worker's step if the work divided evenly and it never had to wait */
    double tasks; /* an estimate of the tasks on all its tracks, to refuse a job that is too big */

    bool overlap, local_sum, over_mpi;
    uint64_t bucket_bytes, pack_bytes;
    double cycle_s;
    int threads;
    fc_stack_costs over_sockets, over_rdma;
    fc_value *choices; /* the `algorithm` of the collectives that sum gradients; may be NULL */
    fc_parallelism parallelism;
    fc_servers servers;
    fc_input input;
    fc_spark spark;
    fc_gpus gpus;

    int steps;         /* how many are averaged; 0 for the default */
    bool has_one_step; /* only one is simulated, on a fabric that no other job uses */
    double start_s;
    /* While the routine is built: which of the platform's nodes are in use, by any job. Servers and
     * remote GPUs take free ones. */
    bool *taken_nodes;
};

void fc_training_free(void *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_training, fc_training_free)

/* Whether the job computes in 16 bits on a device that has a peak rate for that. */
bool fc_training_uses_fp16_peak(const fc_training *job);

double fc_training_peak_flops(const fc_training *job);

/* The time of a kernel that does this much arithmetic and moves this much memory. */
double fc_training_kernel_s(const fc_training *job, double flops, double bytes);

/* The factor that turns the estimate of one rank's step into the job's measured `step_time`. */
static inline double fc_training_scale(const fc_training *job, double estimate_s)
{
    return job->step_time_s > 0 && estimate_s > 0 ? job->step_time_s / estimate_s : 1;
}
