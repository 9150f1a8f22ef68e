/* One training job, and the patterns by which its workers exchange their gradients.
 * A pattern is one file and one row of the table in job.c. docs/training.md has the keys. */
#pragma once

#include "models/workload/gpus.h"
#include "models/workload/training/model.h"

#define FC_EXCHANGE_FOLDER "scenarios/exchanges"

#define FC_BUCKET_KEYS "bucket cycle pack over_mpi"
#define FC_SOFTWARE_KEYS "local_sum over_sockets over_rdma"
#define FC_SERVER_KEYS "servers server_nodes partition asynchronous pulls_first"
#define FC_LAYOUT_KEYS                                                                             \
    "tensor_parallel pipeline_parallel data_parallel expert_parallel interleave zero micro_batch " \
    "recompute sequence_parallel flash_attention order"
#define FC_PATTERN_KEYS                                                                            \
    "overlap algorithm threads " FC_BUCKET_KEYS " " FC_SOFTWARE_KEYS " " FC_SERVER_KEYS            \
    " " FC_LAYOUT_KEYS
#define FC_JOB_KEYS                                                                                \
    "model sequence batch global_batch samples step_time precision gradient_precision framework "  \
    "exchange input spark step_overhead step_spread steps start " FC_GPU_KEYS                      \
    " " FC_DEVICE_COST_KEYS " " FC_PATTERN_KEYS

typedef struct fc_training fc_training;

typedef struct {
    const char *name;
    const char *keys; /* those of FC_PATTERN_KEYS that it reads */
    /* Checks those, sets the job's `alone_s` and `tasks`, and adds what describes it to a result.
     */
    void (*prepare)(fc_diagnostics *diagnostics, fc_training *job, json_t *result);
    void (*build)(const fc_training *job, fc_routine *routine);
} fc_pattern;

/* How a transformer is divided over the ranks. */
typedef struct {
    int tensor, pipeline, data, expert, interleave;
    int pipeline_stride, data_stride; /* between ranks */
    int zero;
    int micro_batch, micro_batches;
    enum { FC_RECOMPUTE_NONE, FC_RECOMPUTE_SELECTIVE, FC_RECOMPUTE_FULL } recompute;
    bool sequence_parallel, flash_attention;
} fc_parallelism;

typedef struct {
    int count;
    uint64_t partition_bytes; /* 0 when variables go whole */
    bool dedicated, asynchronous, pulls_first;
} fc_servers;

typedef struct {
    uint64_t bytes; /* that a worker reads in a step */
    double locality;
    bool prefetch;
} fc_input;

typedef struct {
    double stage_s, task_s;
    bool given, broadcast;
} fc_spark;

struct fc_training {
    const fc_environment *environment;
    fc_value *own, *keys; /* as it was written, and over what its exchange and the platform give */
    const fc_pattern *pattern;
    char *exchange;
    fc_model model;
    int workers, nodes;
    int *ranks;
    int replicas, batch; /* the copies of the model, and the samples of each in a step */
    int value_bytes, gradient_bytes;
    fc_device device;   /* the platform's, with the job's own costs */
    double step_time_s; /* 0 when the time follows from the device */
    double overhead_s, spread;
    double
        alone_s; /* the step of one worker, if the work divided evenly and nothing else cost time */
    double tasks; /* about how many its routine has */
    bool overlap, local_sum, over_mpi;
    uint64_t bucket_bytes, pack_bytes;
    double cycle_s;
    int threads;
    double message_s, message_s_per_byte;
    fc_value *choices; /* for the calls that sum gradients */
    fc_parallelism parallelism;
    fc_servers servers;
    fc_input input;
    fc_spark spark;
    fc_gpus gpus;
    int steps; /* 0 for the usual number */
    double start_s;
    bool *taken_nodes; /* of the platform, while it is built */
};

/* Takes `ranks`, the workers' among those that were placed. Adds what describes the job to
 * `result`. NULL after an error. */
fc_training *fc_training_read(fc_diagnostics *diagnostics, const fc_value *keys,
                              const fc_environment *environment, int *ranks, int workers,
                              json_t *result);
void fc_training_free(void *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_training, fc_training_free)

/* A job's keys over those of its exchange. NULL after an error. */
fc_value *fc_training_with_exchange(fc_diagnostics *diagnostics, const fc_value *keys);

/* The seconds of a kernel that does this much arithmetic and moves this much memory. */
double fc_training_kernel_s(const fc_training *job, double flops, double bytes);

double fc_training_peak_flops(const fc_training *job);

/* The factor that brings a rank's estimated time alone to the job's `step_time`. */
static inline double fc_training_scale(const fc_training *job, double estimate_s)
{
    return job->step_time_s > 0 && estimate_s > 0 ? job->step_time_s / estimate_s : 1;
}

/* The first of these reads the layout of a transformer, which decides its replicas. */
void fc_parallelism_read(fc_diagnostics *diagnostics, fc_training *job);
extern const fc_pattern fc_pattern_transformer;
