/* The way from a routine's workers to their GPUs, which may be far off or shared.
 * docs/molecular-dynamics.md has the model. */
#pragma once

#include "models/runtime/tracks/routine.h"

#define FC_GPU_KEYS "gpu_location slack gpu_calls gpu_bytes gpu_link ranks_per_gpu"

typedef struct {
    enum { FC_IN_THE_NODE, FC_IN_A_CHASSIS, FC_ON_THE_FABRIC } location;
    double calls_s; /* what the calls of one step wait */
    double link_Bps;
    uint64_t bytes; /* of one rank and step, both ways together */
    int ranks_per_gpu;
} fc_gpus;

/* Reads the FC_GPU_KEYS of a workload, and adds them to its result. */
fc_gpus fc_gpus_read(fc_diagnostics *diagnostics, const fc_value *keys, const fc_platform *platform,
                     uint64_t usual_bytes, json_t *result);

/* The same workload with a GPU for each rank, in its node and without slack. */
fc_value *fc_gpus_at_hand(const fc_value *workload);

/* Adds one step's calls and transfers to a worker's track. */
void fc_gpus_visit(const fc_gpus *gpus, fc_track *track);

/* Work for a worker's GPU. */
fc_task fc_gpus_kernel(const fc_gpus *gpus, double seconds);

/* Finishes a routine whose workers each make so many visits. GPUs on the fabric take one of the
 * platform's nodes that are not `taken` for each of the workers' nodes; there must be enough. */
void fc_gpus_attach(const fc_gpus *gpus, fc_routine *routine, int visits, bool *taken);

#define FC_NO_NODES_FOR_GPUS                                                                       \
    "GPUs on the fabric need a free node for each of the job's; use fewer ranks, or raise "        \
    "nodes.count"
