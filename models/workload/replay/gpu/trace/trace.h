/* The trace of a GPU job: a graph for each rank that has a file. */
#pragma once

#include "models/platform/node.h"
#include "models/workload/replay/gpu/trace/graph.h"

typedef struct {
    double compute_scale, host_scale;
    const fc_device *device; /* times work that is given in flops; may be NULL */
    int ranks;               /* for a trace that does not say how many it has */
} fc_trace_options;

/* The causes for which communication keeps its recorded time. */
typedef enum { FC_KEPT_FOREIGN, FC_KEPT_NO_PEER, FC_KEPT_NO_SIZE, FC_KEPT_CAUSES } fc_kept_cause;

typedef struct {
    fc_position at;
    fc_trace_options options;
    const char *format; /* "pytorch" or "chakra" */
    int world;          /* the ranks of the recorded job */
    GPtrArray *graphs;  /* in the order of their ranks */
    GHashTable *files;  /* the ranks that have one, as pointers */
    int steps;          /* that its annotations mark; 0 if there are none */
    char *device;       /* the GPU's name; may be NULL */
    bool has_wrapper;   /* it shows PyTorch's DistributedDataParallel or FSDP at work */
    GPtrArray *kept[FC_KEPT_CAUSES]; /* the names of such communication, without repeats */
} fc_gpu_trace;

fc_gpu_trace *fc_gpu_trace_new(const char *path, const char *format, fc_trace_options options);
void fc_gpu_trace_free(fc_gpu_trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_gpu_trace, fc_gpu_trace_free)

void fc_gpu_trace_note_kept(fc_gpu_trace *trace, fc_kept_cause cause, const char *name);

/* Whether the name of a kernel that is not NCCL's shows that it communicates. */
bool fc_is_foreign_communication(const char *name);

static inline bool fc_gpu_trace_has_file(const fc_gpu_trace *trace, int rank)
{
    return g_hash_table_contains(trace->files, GINT_TO_POINTER(rank));
}

static inline fc_rank_graph *fc_gpu_trace_graph(const fc_gpu_trace *trace, int index)
{
    return trace->graphs->pdata[index];
}
