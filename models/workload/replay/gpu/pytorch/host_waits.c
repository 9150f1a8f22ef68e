/* Finds where the host waited for the GPU: in a synchronising call, in a copy that blocks, and in a
 * launch that found the queue full, or by polling. A synchronising call counts even if the GPU was
 * already done, since it may not be on another network.
 *
 * The threads that drive the GPU count as one, because they take turns: the main thread stands
 * still while the autograd thread runs the backward pass, and no event shows that. */
#include <stdlib.h>

#include "models/workload/replay/gpu/pytorch/walk.h"

/* CUDA queues about 1,000 commands, and not all of those are kernels or copies. */
enum { LEAST_IN_FULL_QUEUE = 500 };
static const double LEAST_QUEUE_WAIT_US = 20;

int fc_walk_last(const fc_walk *self, int stream)
{
    const GArray *own = self->streams[stream].operations;
    return own->len ? g_array_index(own, int, own->len - 1) : FC_NONE;
}

/* Along a stream both the ends and the correlations rise. */
static int last_within(const fc_walk *self, int stream, double end, int64_t correlation)
{
    const GArray *own = self->streams[stream].operations;
    guint low = 0, high = own->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        const fc_gpu_operation *one =
            fc_operation_at(self->profile, g_array_index(own, int, middle));
        if (one->end <= end && one->correlation <= correlation)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? g_array_index(own, int, low - 1) : FC_NONE;
}

int fc_walk_last_ended(const fc_walk *self, int stream, double time)
{
    if (stream != FC_NONE)
        return last_within(self, stream, time + FC_ROUNDING_US, INT64_MAX);
    int latest = FC_NONE;
    for (int other = 0; other < self->stream_count; other++) {
        int own = last_within(self, other, time + FC_ROUNDING_US, INT64_MAX);
        if (own != FC_NONE &&
            (latest == FC_NONE || fc_operation_at(self->profile, own)->end >
                                      fc_operation_at(self->profile, latest)->end))
            latest = own;
    }
    return latest;
}

int fc_compare_syncs(const void *left, const void *right)
{
    int64_t a = ((const fc_sync_event *)left)->correlation,
            b = ((const fc_sync_event *)right)->correlation;
    return (a > b) - (a < b);
}

const fc_sync_event *fc_walk_sync_of(const fc_walk *self, const fc_host_call *call)
{
    const GArray *syncs = self->profile->syncs;
    return syncs->len && call->correlation >= 0
               ? bsearch(&(fc_sync_event){.correlation = call->correlation}, syncs->data,
                         syncs->len, sizeof(fc_sync_event), fc_compare_syncs)
               : NULL;
}

int fc_walk_recorded_by(const fc_walk *self, const fc_sync_event *sync)
{
    return sync && sync->awaited_stream != FC_NONE && sync->awaited_record >= 0
               ? last_within(self, sync->awaited_stream, G_MAXDOUBLE, sync->awaited_record)
               : FC_NONE;
}

/* The host cannot have waited for something that outlasted its call. */
static void await(const fc_walk *self, const fc_host_call *call, int operation, fc_host_wait *wait)
{
    if (!fc_has_ended(self, operation, call->end))
        return;
    g_array_append_val(self->profile->host_awaited, operation);
    wait->awaited++;
    wait->end = CLAMP(fc_operation_at(self->profile, operation)->end, wait->end, call->end);
}

static void await_last_to_end(const fc_walk *self, const fc_host_call *call, fc_host_wait *wait)
{
    int latest = fc_walk_last_ended(self, FC_NONE, call->end);
    if (latest != FC_NONE && fc_operation_at(self->profile, latest)->end > call->start)
        await(self, call, latest, wait);
}

/* A copy to pageable memory returns when it is done. One from there first waits for its stream. */
static void await_copy(const fc_walk *self, const fc_host_call *call, fc_host_wait *wait)
{
    int last = (int)self->profile->operations->len - 1;
    const fc_gpu_operation *copy = last < 0 ? NULL : fc_operation_at(self->profile, last);
    if (!copy || copy->correlation != call->correlation ||
        (call->kind == FC_HOST_COPY && !copy->is_pageable))
        return;
    bool has_blocked = copy->is_to_host || call->kind == FC_HOST_BLOCKING_COPY ||
                       call->end - call->start >= LEAST_QUEUE_WAIT_US;
    if (has_blocked)
        await(self, call, fc_has_ended(self, last, call->end) ? last : copy->previous, wait);
}

static bool is_queue_full(fc_walk *self, const fc_host_call *call)
{
    while (self->ended < self->ends->len &&
           g_array_index(self->ends, double, self->ended) <= call->start)
        self->ended++;
    return call->end - call->start >= LEAST_QUEUE_WAIT_US &&
           self->next >= self->ended + LEAST_IN_FULL_QUEUE;
}

/* Without a `cuda_sync` event, a call names neither its stream nor its event. */
static void find_awaited(const fc_walk *self, const fc_host_call *call, fc_host_wait *wait)
{
    const fc_sync_event *sync = fc_walk_sync_of(self, call);
    if (call->kind == FC_HOST_DEVICE_SYNC) {
        for (int stream = 0; stream < self->stream_count; stream++)
            await(self, call, fc_walk_last(self, stream), wait);
    } else if (call->kind == FC_HOST_STREAM_SYNC) {
        bool is_named = sync && sync->stream != FC_NONE;
        await(self, call,
              fc_walk_last(self, is_named ? sync->stream : self->threads[call->thread].stream),
              wait);
        if (!is_named)
            await_last_to_end(self, call, wait);
    } else if (call->kind == FC_HOST_EVENT_SYNC && fc_walk_recorded_by(self, sync) != FC_NONE) {
        await(self, call, fc_walk_recorded_by(self, sync), wait);
    } else if (call->kind == FC_HOST_EVENT_SYNC ||
               (call->kind == FC_HOST_FREE && call->end - call->start >= LEAST_QUEUE_WAIT_US)) {
        await_last_to_end(self, call, wait);
    } else if (call->kind == FC_HOST_COPY || call->kind == FC_HOST_BLOCKING_COPY) {
        await_copy(self, call, wait);
    }
}

static double end_of_last_wait(const fc_profile *profile)
{
    const GArray *waits = profile->host_waits;
    return waits->len ? g_array_index(waits, fc_host_wait, waits->len - 1).end : profile->start;
}

/* A host that polls makes no call that shows its wait. It is silent for long, and goes on just
 * after the GPU has finished all its work. */
void fc_walk_find_silent_wait(fc_walk *self, double time)
{
    static const double LEAST_SILENCE_US = 1000, MOST_REACTION_US = 50;
    fc_profile *profile = self->profile;
    double start = MAX(self->host_heard, end_of_last_wait(profile));
    int latest = time - start < LEAST_SILENCE_US || time > profile->end
                     ? FC_NONE
                     : fc_walk_last_ended(self, FC_NONE, time);
    if (latest == FC_NONE || time - fc_operation_at(profile, latest)->end > MOST_REACTION_US)
        return;
    for (int stream = 0; stream < self->stream_count; stream++) {
        int last = fc_walk_last(self, stream);
        while (last != FC_NONE && fc_operation_at(profile, last)->launch >= time)
            last = fc_operation_at(profile, last)->previous;
        if (last != FC_NONE && !fc_has_ended(self, last, time))
            return;
    }
    fc_host_wait wait = {start, start, (int)profile->host_awaited->len, 0, latest + 1, false};
    await(self, &(fc_host_call){.start = start, .end = time}, latest, &wait);
    if (fc_operation_at(profile, latest)->launch < time)
        g_array_append_val(profile->host_waits, wait);
}

void fc_walk_find_host_wait(fc_walk *self, const fc_host_call *call)
{
    fc_profile *profile = self->profile;
    GArray *waits = profile->host_waits;
    double free_from = end_of_last_wait(profile);
    if (!self->threads[call->thread].drives || call->end < free_from || call->start >= profile->end)
        return;
    double start = MAX(call->start, free_from);
    fc_host_wait wait = {
        start, start, (int)profile->host_awaited->len, 0, (int)profile->operations->len, false};
    find_awaited(self, call, &wait);
    if (wait.awaited == 0 && is_queue_full(self, call)) {
        wait.is_for_queue = true;
        await_last_to_end(self, call, &wait);
    }
    if (wait.awaited > 0)
        g_array_append_val(waits, wait);
}
