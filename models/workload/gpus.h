/* What it costs a routine's workers to reach their GPUs, which may be outside the node or shared
 * by several ranks. docs/molecular-dynamics.md has the model. */
#pragma once

#include "base/keys.h"
#include "models/runtime/tracks/routine.h"

/* For a workload's table to include. */
extern const fc_key_table fc_gpu_keys;

typedef struct {
    enum { FC_IN_THE_NODE, FC_IN_A_CHASSIS, FC_ON_THE_FABRIC } location;
    double slack_s; /* the latency added to each call to the GPU */
    double calls_s; /* the time that a rank waits for all its calls in one step */
    double link_Bps;
    uint64_t bytes; /* that one rank moves in one step, both directions together */
    int ranks_per_gpu;
} fc_gpus;

/* Reads the fc_gpu_keys of a workload. If it has any, they are all added to its result.
 * `usual_bytes` is the default of `gpu_bytes`. */
fc_gpus fc_gpus_read(fc_diagnostics *diagnostics, const fc_value *keys, const fc_platform *platform,
                     uint64_t usual_bytes, json_t *result);

/* The same workload with one GPU for each rank, in its own node and without slack. It is the
 * reference against which the slowdown is measured. */
fc_value *fc_gpus_at_hand(const fc_value *workload);

/* Adds one step's calls and transfers to a worker's track. */
void fc_gpus_visit(const fc_gpus *gpus, fc_track *track);

/* A task that computes on the GPU. Ranks that share a GPU share its time. */
fc_track_task fc_gpus_kernel(const fc_gpus *gpus, double seconds);

/* Completes a routine in which each worker has called fc_gpus_visit `visits` times. GPUs on the
 * fabric are simulated as extra ranks: each node of workers gets a node for them that is not yet
 * `taken`. The caller has checked that enough nodes are free. */
void fc_gpus_attach(const fc_gpus *gpus, fc_routine *routine, int visits, bool *taken);

#define FC_NO_NODES_FOR_GPUS                                                                       \
    "GPUs on the fabric need a free node for each of the job's; use fewer ranks, or raise "        \
    "nodes.count"
