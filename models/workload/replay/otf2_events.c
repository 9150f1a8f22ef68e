/* Puts the events of one rank of an OTF2 archive in order, as tasks.
 *
 * The time between the MPI calls that communicate or wait is computation. What a blocking call
 * sends and receives is posted together and waited for at its end. A non-blocking receive or
 * collective is described in the trace only when it completes, so its task is filled in then. */
#include "models/workload/replay/otf2_walk.h"
#include "models/workload/replay/trace.h"

/* The parameters that every callback starts with. */
#define EVENT                                                                                      \
    OTF2_LocationRef location G_GNUC_UNUSED, OTF2_TimeStamp time G_GNUC_UNUSED, uint64_t position, \
        void *context, OTF2_AttributeList *attributes G_GNUC_UNUSED

typedef struct {
    uint64_t id;    /* in the trace */
    uint64_t where; /* its task's offset in the trace buffer */
    uint32_t request, place;
    bool is_send;
} open_request;

static OTF2_CallbackCode status_of(const fc_walk *self)
{
    return fc_is_ok(self->archive->diagnostics) ? OTF2_CALLBACK_SUCCESS : OTF2_CALLBACK_INTERRUPT;
}

static uint64_t add(fc_walk *self, fc_task task)
{
    return self->buffer ? fc_trace_buffer_add(self->buffer, self->rank, task) : 0;
}

static void compute_until(fc_walk *self, OTF2_TimeStamp time)
{
    if (time > self->resumed)
        add(self,
            (fc_task){.kind = FC_TASK_COMPUTE,
                      .seconds = (double)(time - self->resumed) / self->archive->ticks_per_s});
}

static void begin_communication(fc_walk *self)
{
    if (!self->communicates)
        compute_until(self, self->entered);
    self->communicates = true;
}

/* Whether a record of communication belongs to the run. Those inside MPI_Init and MPI_Finalize do
 * not. */
static bool accept_record(fc_walk *self, uint64_t position)
{
    self->place = (uint32_t)position;
    if (self->rank < 0)
        fc_fail(self->archive->diagnostics, FC_NOWHERE,
                "%s: several threads of a rank call MPI, and only one can be replayed",
                self->archive->anchor);
    else if (self->depth == 0)
        fc_walk_refuse(self, "a message or collective lies in no MPI call",
                       ", so its wait cannot be told from computation; record MPI's regions too");
    if (self->is_in_init || self->has_finalized || !fc_is_ok(self->archive->diagnostics))
        return false;
    begin_communication(self);
    return true;
}

static OTF2_CallbackCode on_enter(EVENT, OTF2_RegionRef reference)
{
    fc_walk *self = context;
    const fc_region *region =
        g_hash_table_lookup(self->archive->regions, GUINT_TO_POINTER(reference));
    self->place = (uint32_t)position;
    if (!self->has_begun)
        self->began = self->resumed = time;
    self->has_begun = true;
    if (!region || self->rank < 0 || self->has_finalized || self->depth++ > 0)
        return status_of(self);
    if (region->kind == FC_REGION_UNSUPPORTED)
        return fc_walk_refuse(self, region->name,
                              " cannot be replayed; a trace may have messages and collectives");
    self->entered = self->last = MAX(time, self->resumed);
    self->is_in_init = region->kind == FC_REGION_INIT;
    self->has_finalized = region->kind == FC_REGION_FINALIZE;
    self->call = region->kind;
    if (region->kind == FC_REGION_WAITS || region->kind == FC_REGION_PROBES)
        begin_communication(self);
    if (region->kind == FC_REGION_PROBES)
        self->probe = add(self, (fc_task){.kind = FC_TASK_NOTHING}) + 1;
    return status_of(self);
}

static OTF2_CallbackCode on_leave(EVENT, OTF2_RegionRef reference)
{
    fc_walk *self = context;
    self->place = (uint32_t)position;
    if (self->has_finalized || self->rank < 0)
        return status_of(self);
    self->last = MAX(time, self->last);
    if (!g_hash_table_contains(self->archive->regions, GUINT_TO_POINTER(reference)) ||
        self->depth == 0 || --self->depth > 0)
        return status_of(self);
    for (guint i = 0; i < self->blocking->len; i++)
        add(self,
            (fc_task){.kind = FC_TASK_WAIT, .id = g_array_index(self->blocking, uint32_t, i)});
    self->probe = self->communicates && self->call != FC_REGION_PROBES ? 0 : self->probe;
    self->mpi_ticks += self->communicates ? self->last - self->entered : 0;
    self->resumed = self->communicates || self->is_in_init ? self->last : self->resumed;
    self->began = self->is_in_init ? self->last : self->began;
    self->communicates = self->is_in_init = false;
    self->blocking->len = 0;
    return status_of(self);
}

/* A receive that follows a probe replaces the probe's task, since that is where the rank waited. */
static void post_blocking(fc_walk *self, fc_task task)
{
    task.id = ++self->posted;
    if (task.kind == FC_TASK_RECV && self->probe && self->buffer && self->blocking->len == 0) {
        task.flags |= FC_TASK_BLOCKING;
        fc_trace_buffer_replace(self->buffer, self->rank, self->probe - 1, task);
        self->probe = 0;
        return;
    }
    if (self->call != FC_REGION_BUFFERS)
        g_array_append_val(self->blocking, task.id);
    add(self, task);
}

static void post_open(fc_walk *self, fc_task task, uint64_t id)
{
    task.id = ++self->posted;
    if (self->call == FC_REGION_BUFFERS) {
        add(self, task);
        return;
    }
    open_request *request = g_memdup2(
        &(open_request){id, add(self, task), task.id, self->place, task.kind == FC_TASK_SEND},
        sizeof *request);
    g_hash_table_replace(self->open_requests, &request->id, request);
}

/* `task` is NULL for a send, whose task is known from the start. */
static void complete(fc_walk *self, uint64_t id, fc_task *task)
{
    const open_request *request = g_hash_table_lookup(self->open_requests, &id);
    if (!request) {
        if (task && task->kind != FC_TASK_NOTHING)
            post_blocking(self, *task);
        return;
    }
    if (task && self->buffer) {
        task->id = request->request;
        task->place = request->place;
        fc_trace_buffer_replace(self->buffer, self->rank, request->where, *task);
    }
    self->completed += !request->is_send;
    add(self, (fc_task){.kind = FC_TASK_WAIT, .id = request->request});
    g_hash_table_remove(self->open_requests, &id);
}

static OTF2_CallbackCode on_send(EVENT, uint32_t peer, OTF2_CommRef communicator, uint32_t tag,
                                 uint64_t bytes)
{
    if (accept_record(context, position))
        post_blocking(context,
                      fc_walk_message(context, FC_TASK_SEND, peer, communicator, tag, bytes));
    return status_of(context);
}

static OTF2_CallbackCode on_recv(EVENT, uint32_t peer, OTF2_CommRef communicator, uint32_t tag,
                                 uint64_t bytes)
{
    if (accept_record(context, position))
        post_blocking(context,
                      fc_walk_message(context, FC_TASK_RECV, peer, communicator, tag, bytes));
    return status_of(context);
}

static OTF2_CallbackCode on_isend(EVENT, uint32_t peer, OTF2_CommRef communicator, uint32_t tag,
                                  uint64_t bytes, uint64_t id)
{
    if (accept_record(context, position))
        post_open(context, fc_walk_message(context, FC_TASK_SEND, peer, communicator, tag, bytes),
                  id);
    return status_of(context);
}

static OTF2_CallbackCode on_request(EVENT, uint64_t id)
{
    if (accept_record(context, position))
        post_open(context, (fc_task){.kind = FC_TASK_NOTHING}, id);
    return status_of(context);
}

static OTF2_CallbackCode on_isend_complete(EVENT, uint64_t id)
{
    if (accept_record(context, position))
        complete(context, id, NULL);
    return status_of(context);
}

static OTF2_CallbackCode on_cancelled(EVENT, uint64_t id)
{
    if (accept_record(context, position))
        complete(context, id, &(fc_task){.kind = FC_TASK_NOTHING});
    return status_of(context);
}

static OTF2_CallbackCode on_irecv(EVENT, uint32_t peer, OTF2_CommRef communicator, uint32_t tag,
                                  uint64_t bytes, uint64_t id)
{
    if (!accept_record(context, position))
        return status_of(context);
    fc_task task = fc_walk_message(context, FC_TASK_RECV, peer, communicator, tag, bytes);
    complete(context, id, &task);
    return status_of(context);
}

static OTF2_CallbackCode on_collective(EVENT, OTF2_CollectiveOp operation,
                                       OTF2_CommRef communicator, uint32_t root, uint64_t sent,
                                       uint64_t received)
{
    if (!accept_record(context, position))
        return status_of(context);
    fc_task task = fc_walk_collective(context, operation, communicator, root, sent, received);
    task.flags |= FC_TASK_BLOCKING;
    add(context, task);
    return status_of(context);
}

static OTF2_CallbackCode on_icollective(EVENT, OTF2_CollectiveOp operation,
                                        OTF2_CommRef communicator, uint32_t root, uint64_t sent,
                                        uint64_t received, uint64_t id)
{
    if (!accept_record(context, position))
        return status_of(context);
    fc_task task = fc_walk_collective(context, operation, communicator, root, sent, received);
    complete(context, id, &task);
    return status_of(context);
}

void fc_walk_listen(fc_walk *self, OTF2_EvtReader *events)
{
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_leave);
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(callbacks, on_send);
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(callbacks, on_recv);
    OTF2_EvtReaderCallbacks_SetMpiIsendCallback(callbacks, on_isend);
    OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(callbacks, on_isend_complete);
    OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(callbacks, on_request);
    OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(callbacks, on_irecv);
    OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(callbacks, on_cancelled);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(callbacks, on_collective);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(callbacks, on_request);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(callbacks, on_icollective);
    OTF2_Reader_RegisterEvtCallbacks(self->archive->otf2, events, callbacks, self);
    OTF2_EvtReaderCallbacks_Delete(callbacks);
}

void fc_walk_end_rank(fc_walk *self, GArray *times)
{
    compute_until(self, self->last);
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, self->open_requests);
    for (void *request; g_hash_table_iter_next(&entries, NULL, &request);)
        self->uncompleted += !((open_request *)request)->is_send;
    fc_recorded own = {(int)times->len,
                       (double)(MAX(self->last, self->began) - self->began) /
                           self->archive->ticks_per_s,
                       (double)self->mpi_ticks / self->archive->ticks_per_s};
    g_array_append_val(times, own);
}
