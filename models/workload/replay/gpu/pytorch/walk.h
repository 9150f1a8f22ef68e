/* The state while waits.c and host_waits.c go through a profile in the order of its launches. */
#pragma once

#include "models/workload/replay/gpu/pytorch/profile.h"

/* Older traces round times to microseconds, so an end may seem to follow the start that it caused.
 */
#define FC_ROUNDING_US 2.0

typedef struct {
    GArray *operations; /* indices of those that have been passed */
    double compute_us;
    bool communicates; /* it has NCCL's kernels, and is not the main stream */
    int waits_seen;    /* the walk's `stream_waits` when it last got an operation */
} fc_stream_state;

typedef struct {
    int stream;  /* on which it last launched computation */
    bool drives; /* it launches on the main stream or NCCL's, unlike a thread that loads data */
} fc_thread_state;

typedef struct {
    fc_profile *profile; /* its `operations` are those that have been passed, with the waits */
    GArray *launched;    /* all the operations of the trace */
    guint next, next_computation; /* in `launched` */
    fc_stream_state *streams;
    fc_thread_state *threads;
    int stream_count, main_stream;
    int last_computation; /* in the profile's `operations` */
    int stream_waits;     /* how many calls of cudaStreamWaitEvent have been passed */
    GQueue unawaited;     /* communication that no computation has waited for yet, oldest first */
    bool has_exact_waits; /* `cuda_sync` events say what each stream waited for */
    GArray *ends;         /* of all the operations, in order */
    guint ended;          /* how many of those lie before the present host call */
    double host_heard;    /* the end of the last call of a driving thread */
} fc_walk;

/* host_waits.c */

/* The stream's last operation so far, or FC_NONE. */
int fc_walk_last(const fc_walk *walk, int stream);
/* The last operation so far that had ended by `time`, on one stream or, with FC_NONE, on any. */
int fc_walk_last_ended(const fc_walk *walk, int stream, double time);
/* What the `cuda_sync` event of a host call says, or NULL. */
const fc_sync_event *fc_walk_sync_of(const fc_walk *walk, const fc_host_call *call);
/* The last operation before the CUDA event that a `cuda_sync` event names, or FC_NONE. */
int fc_walk_recorded_by(const fc_walk *walk, const fc_sync_event *sync);
int fc_compare_syncs(const void *left, const void *right);

/* Adds to the profile's `host_waits` if the call waits for the GPU, or would on a slower network.
 */
void fc_walk_find_host_wait(fc_walk *walk, const fc_host_call *call);

/* The same for the time since the host's last call, which ends at `time`. */
void fc_walk_find_silent_wait(fc_walk *walk, double time);

static inline bool fc_has_ended(const fc_walk *walk, int operation, double time)
{
    return operation != FC_NONE &&
           fc_operation_at(walk->profile, operation)->end <= time + FC_ROUNDING_US;
}
