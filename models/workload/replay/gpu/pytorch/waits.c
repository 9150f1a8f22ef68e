/* Finds what each operation on the GPU waited for, besides its launch and its own stream.
 *
 * Optional `cuda_sync` events say so exactly. Most traces lack them, and cudaStreamWaitEvent names
 * neither its stream nor its event. The waits then follow from how PyTorch works:
 *
 *  - A collective waits for what its thread had launched on its current stream.
 *  - A cudaStreamWaitEvent outside a collective's launch makes the next computation wait for the
 *    oldest collective that nothing has waited for yet.
 *  - The optimizer and the next step wait for all such collectives.
 *  - An operation that started late waited for whatever ended last before it.
 *
 * The first three find the waits that cost nothing in the recorded run, but would on a slower
 * network. No wait is assumed that the recorded times contradict. */
#include "models/workload/replay/gpu/pytorch/walk.h"

/* How much later than usual an operation must start, to be taken to have waited: after a
 * cudaStreamWaitEvent, and without one. */
static const double LATE_AFTER_WAIT_US = 3, LATE_US = 50;

/* The search for a collective that fits looks at this many. */
enum { MOST_UNAWAITED = 1024 };

static fc_gpu_operation *launched_at(const fc_walk *self, guint index)
{
    return &g_array_index(self->launched, fc_gpu_operation, index);
}

static double end_of(const fc_walk *self, int operation)
{
    return operation == FC_NONE ? -G_MAXDOUBLE : fc_operation_at(self->profile, operation)->end;
}

/* Whoever waits for an operation has also waited for the earlier ones of its stream. */
static void settle(fc_walk *self, int awaited)
{
    fc_gpu_operation *operation = fc_operation_at(self->profile, awaited);
    operation->is_blocking |= self->last_computation < awaited;
    for (GList *link = self->unawaited.head, *next; link && GPOINTER_TO_INT(link->data) <= awaited;
         link = next) {
        next = link->next;
        if (fc_operation_at(self->profile, GPOINTER_TO_INT(link->data))->stream ==
            operation->stream)
            g_queue_delete_link(&self->unawaited, link);
    }
}

static int append(fc_walk *self, const fc_gpu_operation *operation)
{
    int index = (int)self->profile->operations->len;
    for (size_t i = 0; i < G_N_ELEMENTS(operation->awaited); i++)
        if (operation->awaited[i] != FC_NONE && !self->streams[operation->stream].communicates)
            settle(self, operation->awaited[i]);
    g_array_append_vals(self->profile->operations, operation, 1);
    g_array_append_val(self->streams[operation->stream].operations, index);
    return index;
}

static void add_wait(fc_walk *self, const fc_host_call *call, int stream, int awaited)
{
    int previous = fc_walk_last(self, stream);
    double end = MAX(end_of(self, previous), end_of(self, awaited));
    append(self,
           &(fc_gpu_operation){.start = end,
                               .end = end,
                               .launch = call->start,
                               .correlation =
                                   MAX(call->correlation,
                                       previous == FC_NONE
                                           ? FC_NONE
                                           : fc_operation_at(self->profile, previous)->correlation),
                               .stream = stream,
                               .thread = FC_NONE,
                               .previous = previous,
                               .awaited = {awaited, FC_NONE},
                               .kind = FC_GPU_WAIT});
}

/* The next operation that a driving thread launches outside NCCL's streams, or NULL. */
static const fc_gpu_operation *next_computation(fc_walk *self)
{
    for (self->next_computation = MAX(self->next_computation, self->next);
         self->next_computation < self->launched->len; self->next_computation++) {
        const fc_gpu_operation *next = launched_at(self, self->next_computation);
        if (!self->streams[next->stream].communicates &&
            (next->thread == FC_NONE || self->threads[next->thread].drives))
            return next;
    }
    return NULL;
}

/* Makes the next computation wait for the oldest collective that had ended by its start. False if
 * there is none. */
static bool await_oldest(fc_walk *self, const fc_host_call *call)
{
    const fc_gpu_operation *next = next_computation(self);
    for (const GList *link = self->unawaited.head; link; link = link->next)
        if (!next || fc_has_ended(self, GPOINTER_TO_INT(link->data), next->start)) {
            add_wait(self, call, next ? next->stream : self->threads[call->thread].stream,
                     GPOINTER_TO_INT(link->data));
            return true;
        }
    return false;
}

/* The last wait before a collective's launch is that of NCCL's stream for its input. */
static bool precedes_collective(const fc_walk *self, guint index)
{
    const fc_gpu_operation *next =
        self->next < self->launched->len ? launched_at(self, self->next) : NULL;
    if (!next || !self->streams[next->stream].communicates)
        return false;
    for (guint i = index + 1; i < self->profile->host_calls->len &&
                              fc_host_call_at(self->profile, i)->start < next->launch;
         i++)
        if (fc_host_call_at(self->profile, i)->kind == FC_HOST_STREAM_WAIT)
            return false;
    return true;
}

static void pass_host_call(fc_walk *self, guint index)
{
    const fc_host_call *call = fc_host_call_at(self->profile, index);
    if (call->kind == FC_HOST_DEADLINE || self->threads[call->thread].drives) {
        fc_walk_find_silent_wait(self, MIN(call->start, self->profile->end));
        self->host_heard = MAX(self->host_heard, call->end);
    }
    if (call->kind == FC_HOST_DEADLINE) {
        while (!self->has_exact_waits && await_oldest(self, call))
            continue;
        return;
    }
    if (call->kind == FC_HOST_STREAM_WAIT && call->start >= self->profile->start) {
        const fc_sync_event *sync = fc_walk_sync_of(self, call);
        self->stream_waits++;
        if (sync && sync->stream != FC_NONE && sync->awaited_record >= 0) {
            if (fc_walk_recorded_by(self, sync) != FC_NONE)
                add_wait(self, call, sync->stream, fc_walk_recorded_by(self, sync));
        } else if (!call->is_in_collective && self->threads[call->thread].drives &&
                   !precedes_collective(self, index)) {
            await_oldest(self, call);
        }
    }
    fc_walk_find_host_wait(self, call);
}

/* The operation that PyTorch would have had this one wait for: that on the stream which its thread
 * used last. Computation does so only if a wait came between, as in Stream.wait_stream. */
static int usual_input(const fc_walk *self, const fc_gpu_operation *operation, bool follows_wait)
{
    int current =
        operation->thread == FC_NONE ? self->main_stream : self->threads[operation->thread].stream;
    bool communicates = self->streams[operation->stream].communicates;
    if (self->has_exact_waits || (!communicates && (!follows_wait || current == operation->stream)))
        return FC_NONE;
    int input = fc_walk_last(self, current);
    if (communicates && !fc_has_ended(self, input, operation->start))
        input = fc_walk_last(self, self->main_stream);
    return fc_has_ended(self, input, operation->start) ? input : FC_NONE;
}

static int cause_of_lateness(const fc_walk *self, const fc_gpu_operation *operation,
                             bool follows_wait)
{
    const fc_profile *profile = self->profile;
    double ready = MAX(end_of(self, operation->previous), end_of(self, operation->awaited[0])) +
                   profile->usual_gap;
    if (operation->thread != FC_NONE)
        ready = MAX(ready, operation->handed_over + profile->usual_latency);
    if (operation->start - ready <
        (follows_wait && !self->has_exact_waits ? LATE_AFTER_WAIT_US : LATE_US))
        return FC_NONE;
    int latest = fc_walk_last_ended(self, FC_NONE, operation->start);
    return end_of(self, latest) > ready ? latest : FC_NONE;
}

/* Kernels of one stream can overlap a little. The overlap is counted for the first. */
static void pass_operation(fc_walk *self)
{
    fc_gpu_operation operation = *launched_at(self, self->next++);
    fc_stream_state *stream = &self->streams[operation.stream];
    bool follows_wait = self->stream_waits > stream->waits_seen;
    stream->waits_seen = self->stream_waits;
    operation.previous = fc_walk_last(self, operation.stream);
    operation.start = MAX(operation.start, end_of(self, operation.previous));
    operation.end = MAX(operation.end, operation.start);
    operation.is_blocking = !stream->communicates;
    if (!operation.is_earlier) {
        operation.awaited[0] = usual_input(self, &operation, follows_wait);
        operation.awaited[1] = cause_of_lateness(self, &operation, follows_wait);
    }
    int index = append(self, &operation);
    if (!stream->communicates && operation.thread != FC_NONE)
        self->threads[operation.thread].stream = operation.stream;
    if (!stream->communicates && operation.kind == FC_GPU_COMPUTE)
        self->last_computation = index;
    if (stream->communicates && !operation.is_earlier &&
        (operation.kind == FC_GPU_KEPT || operation.parts > 0))
        g_queue_push_tail(&self->unawaited, GINT_TO_POINTER(index));
    if (self->unawaited.length > MOST_UNAWAITED)
        g_queue_pop_head(&self->unawaited);
}

/* The main stream is the one that computes longest. */
static void survey(fc_walk *self, guint threads)
{
    for (guint i = 0; i < self->launched->len; i++) {
        const fc_gpu_operation *operation = launched_at(self, i);
        fc_stream_state *stream = &self->streams[operation->stream];
        stream->compute_us +=
            operation->kind == FC_GPU_COMPUTE ? operation->end - operation->start : 0;
        stream->communicates |= operation->kind == FC_GPU_NCCL || operation->kind == FC_GPU_KEPT;
        if (stream->compute_us > self->streams[self->main_stream].compute_us)
            self->main_stream = operation->stream;
        g_array_append_val(self->ends, operation->end);
    }
    fc_sort_numbers(self->ends);
    self->streams[self->main_stream].communicates = false;
    for (guint thread = 0; thread < threads; thread++)
        self->threads[thread].stream = self->main_stream;
    for (guint i = 0; i < self->launched->len; i++) {
        const fc_gpu_operation *operation = launched_at(self, i);
        if (operation->thread != FC_NONE)
            self->threads[operation->thread].drives |=
                operation->stream == self->main_stream ||
                self->streams[operation->stream].communicates;
    }
    g_array_sort(self->profile->syncs, fc_compare_syncs);
    for (guint i = 0; i < self->profile->syncs->len; i++) {
        const fc_sync_event *sync = &g_array_index(self->profile->syncs, fc_sync_event, i);
        self->has_exact_waits |= sync->stream != FC_NONE && sync->awaited_record >= 0;
    }
}

static bool is_launched_by(const fc_gpu_operation *operation, const fc_host_call *call)
{
    return operation->launch < call->start ||
           (operation->launch == call->start && operation->correlation <= call->correlation);
}

void fc_profile_find_waits(fc_profile *profile)
{
    guint streams = g_hash_table_size(profile->streams),
          threads = g_hash_table_size(profile->threads);
    g_autoptr(GArray) launched = profile->operations;
    g_autoptr(GArray) ends = g_array_new(FALSE, FALSE, sizeof(double));
    g_autofree fc_stream_state *stream_states = g_new0(fc_stream_state, streams);
    g_autofree fc_thread_state *thread_states = g_new0(fc_thread_state, threads + 1);
    profile->operations = g_array_sized_new(FALSE, FALSE, sizeof(fc_gpu_operation), launched->len);
    fc_walk self = {profile,
                    launched,
                    .streams = stream_states,
                    .threads = thread_states,
                    .stream_count = (int)streams,
                    .last_computation = FC_NONE,
                    .ends = ends,
                    .host_heard = profile->start};
    for (guint stream = 0; stream < streams; stream++)
        stream_states[stream].operations = g_array_new(FALSE, FALSE, sizeof(int));
    survey(&self, threads);
    for (guint i = 0; i < profile->host_calls->len; i++) {
        while (self.next < launched->len &&
               is_launched_by(launched_at(&self, self.next), fc_host_call_at(profile, i)))
            pass_operation(&self);
        pass_host_call(&self, i);
    }
    while (self.next < launched->len)
        pass_operation(&self);
    fc_walk_find_silent_wait(&self, profile->end);
    g_queue_clear(&self.unawaited);
    for (guint stream = 0; stream < streams; stream++)
        g_array_unref(stream_states[stream].operations);
}
