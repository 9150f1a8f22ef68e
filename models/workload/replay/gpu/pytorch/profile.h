/* One rank's file from PyTorch's profiler, on its way to a graph:
 *
 *     json.c         streams the file, and hands each event to
 *     events.c       which keeps the few that matter;
 *     order.c        joins GPU work to its launches, and finds the steps;
 *     collectives.c  finds what each NCCL kernel did, and groups.c on which ranks;
 *     waits.c        finds what each stream waited for, and host_waits.c what the host did;
 *     busy.c         measures the GPU's work, and what it had left from earlier steps;
 *     build.c        turns all that into a graph.
 *
 * Times are the file's own, in microseconds. */
#pragma once

#include "base/json.h"
#include "models/workload/replay/gpu/trace/numbers.h"
#include "models/workload/replay/gpu/trace/trace.h"

enum { FC_NONE = -1 };

/* The values of an event that are read, as text and as numbers. */
typedef enum {
    FC_EVENT_PHASE,
    FC_EVENT_CATEGORY,
    FC_EVENT_NAME,
    FC_EVENT_PROCESS,
    FC_EVENT_THREAD,
    FC_EVENT_TIME,
    FC_EVENT_DURATION,
    FC_EVENT_FIRST_ARGUMENT, /* the others stand under "args" */
    FC_EVENT_CORRELATION = FC_EVENT_FIRST_ARGUMENT,
    FC_EVENT_STREAM,
    FC_EVENT_AWAITED_STREAM,
    FC_EVENT_AWAITED_RECORD,
    FC_EVENT_COLLECTIVE,
    FC_EVENT_ELEMENTS_IN,
    FC_EVENT_ELEMENTS_OUT,
    FC_EVENT_DATATYPE,
    FC_EVENT_GROUP_NAME,
    FC_EVENT_GROUP_DESCRIPTION,
    FC_EVENT_GROUP_RANKS,
    FC_EVENT_GROUP_SIZE,
    FC_EVENT_PEER_POSITION,
    FC_EVENT_SOURCE,
    FC_EVENT_DESTINATION,
    FC_EVENT_INPUT_TYPE,     /* the first of that list */
    FC_EVENT_CONCRETE_INPUT, /* the last of that list */
    FC_EVENT_INPUT_DIMS,     /* has no text; see `elements` */
    FC_EVENT_FIELDS
} fc_event_field;

typedef struct {
    uint32_t present; /* a bit for each field */
    GString *texts[FC_EVENT_FIELDS];
    double elements; /* of all its input tensors */
    int dimensions;  /* longer than 1, of the first of them */
    int concrete_inputs;
} fc_profiler_event;

typedef enum {
    FC_GPU_COMPUTE,
    FC_GPU_COPY,
    FC_GPU_KEPT, /* communication that keeps its recorded time */
    FC_GPU_NCCL,
    FC_GPU_WAIT, /* takes no time: its stream waits here for another */
} fc_gpu_kind;

/* What one of NCCL's kernels does, or a part of that. */
typedef struct {
    bool is_call;
    fc_traced_call call;
    fc_traced_message message;
} fc_nccl_part;

/* A kernel, a copy or a wait on one of the GPU's streams. */
typedef struct {
    double start, end;
    double launch;      /* no later than that of the next on its stream */
    double handed_over; /* to the GPU: at its launch or, if that call stalled, at its end */
    int64_t correlation;
    const char *name;
    int stream; /* an index into the profile's `streams` */
    int thread; /* that launched it; FC_NONE if the launch is not in the trace */
    int record; /* of NCCL's: an index into `records` if it carries its own, or FC_NONE */
    int first_part, parts;
    int previous; /* on its stream. This and the next are indices of earlier operations. */
    int awaited[2];
    uint8_t kind;
    bool is_earlier; /* it was launched before the first step, so it is not replayed */
    bool is_awaited, is_in_graph_launch, is_pageable, is_to_host, is_blocking;
} fc_gpu_operation;

typedef enum {
    FC_HOST_OTHER,
    FC_HOST_LAUNCH,
    FC_HOST_GRAPH_LAUNCH,
    FC_HOST_COPY,
    FC_HOST_BLOCKING_COPY,
    FC_HOST_STREAM_WAIT, /* makes a stream wait, and not the host */
    FC_HOST_STREAM_SYNC,
    FC_HOST_EVENT_SYNC,
    FC_HOST_DEVICE_SYNC,
    FC_HOST_FREE,
    FC_HOST_DEADLINE, /* not a call: an optimizer or a step begins, and needs the gradients */
} fc_host_kind;

/* A call of the CUDA or HIP runtime. */
typedef struct {
    double start, end;
    int64_t correlation;
    int thread;
    uint8_t kind;
    bool is_in_collective; /* PyTorch made it while it launched one */
} fc_host_call;

/* What a `cuda_sync` event says of the host call with its correlation. */
typedef struct {
    int64_t correlation, awaited_record;
    int stream, awaited_stream;
} fc_sync_event;

/* What the host's `nccl:` annotation, its `record_param_comms` or a kernel says of a collective.
 * A text is empty, and a number is negative, where it says nothing. */
typedef struct {
    double start, end;
    int thread; /* FC_NONE for a kernel's */
    const char *name, *datatype, *group_name, *group_description, *group_ranks;
    double elements_in, elements_out;
    int group_size, peer, peer_position, dimensions;
    bool is_annotation, has_kernel;
} fc_call_record;

typedef struct {
    double start, end, number;
} fc_profiler_step;

/* The host waited for some operations, from `start` until the last of them had ended. */
typedef struct {
    double start, end;
    int first_awaited, awaited; /* in the profile's `host_awaited` */
    int operations_before;      /* how many operations had been launched by its start */
    bool is_for_queue;          /* the queue of launches was full */
} fc_host_wait;

typedef struct {
    fc_diagnostics *diagnostics;
    fc_position at;
    json_t *header; /* its `distributedInfo` and `deviceProperties` */
    bool has_events;
    GArray *operations, *host_calls, *syncs, *records, *steps;
    GHashTable *streams, *threads; /* from a name to its index */
    GHashTable *kernels;           /* from a name to what events.c has found out about it */
    GStringChunk *texts;
    int device, nccl_device; /* the numbers of its GPU; FC_NONE if unknown */
    bool has_wrapper;
    const char *host_collective; /* one that ran on the host, under Gloo or MPI; may be NULL */

    double start, end; /* of the steps on the host */
    GArray *parts, *host_waits, *host_awaited;
    /* The usual times from a launch to the start on an idle stream, and between two operations on
     * a busy one. */
    double usual_latency, usual_gap;
} fc_profile;

/* events.c */
fc_profile *fc_profile_new(fc_diagnostics *diagnostics, const char *path);
void fc_profile_free(fc_profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_profile, fc_profile_free)
void fc_profile_add_event(fc_profile *profile, const fc_profiler_event *event);

/* json.c. With `only_header` it keeps no events, and stops as soon as it knows the rank. */
void fc_profile_parse(fc_profile *profile, bool only_header);

/* order.c. Afterwards the operations and the host calls are in the order of their launches. */
void fc_profile_order(fc_profile *profile);

/* collectives.c. Also adds the groups to the graph. */
void fc_profile_find_collectives(fc_profile *profile, fc_gpu_trace *trace, fc_rank_graph *graph);

/* groups.c: the index of the record's group in the graph, or FC_NONE after an error. */
int fc_profile_group_of(const fc_profile *profile, const fc_gpu_trace *trace, fc_rank_graph *graph,
                        const fc_call_record *record, int stream);

/* waits.c */
void fc_profile_find_waits(fc_profile *profile);

/* busy.c: sets the graph's `compute_s`, `kept_s` and `backlog_s`, and the recorded start of its
 * GPU. Returns the factor on the times at which the operations of earlier steps end. */
double fc_profile_measure_work(const fc_profile *profile, fc_trace_options options,
                               fc_rank_graph *graph);

/* build.c */
void fc_profile_build(const fc_profile *profile, fc_trace_options options, fc_rank_graph *graph);

static inline fc_gpu_operation *fc_operation_at(const fc_profile *profile, int index)
{
    return &g_array_index(profile->operations, fc_gpu_operation, index);
}

static inline fc_host_call *fc_host_call_at(const fc_profile *profile, guint index)
{
    return &g_array_index(profile->host_calls, fc_host_call, index);
}
