/* Turns the events of an OTF2 archive into acts, one rank after another.
 *
 * The time between the MPI calls that communicate or wait is computation. What a blocking call
 * sends and receives is posted together and waited for at its end. A non-blocking receive or
 * collective says what it was only when it completes, so its act is filled in then. */
#include <string.h>

#include "base/limits.h"
#include "models/trace/otf2_archive.h"
#include "models/trace/spool.h"
#include "models/trace/trace.h"

/* What every callback starts with. */
#define EVENT                                                                                      \
    OTF2_LocationRef location G_GNUC_UNUSED, OTF2_TimeStamp time G_GNUC_UNUSED, uint64_t position, \
        void *context, OTF2_AttributeList *attributes G_GNUC_UNUSED

typedef struct {
    uint64_t id, where; /* the trace's, and that of its act in the spool */
    uint32_t request, place;
    bool is_send;
} open_request;

typedef struct {
    uint32_t number; /* in the source */
    bool has_global_ranks;
} known_communicator;

typedef struct {
    fc_archive *archive;
    fc_spool *spool; /* NULL when only the times are wanted */
    GPtrArray *communicators;
    GHashTable *known;
    uint64_t uncompleted, completed;
    bool has_calls;
    /* The rest is of the location in hand. */
    int rank; /* -1 for another thread */
    uint32_t place, posted;
    GHashTable *open;
    GArray *blocking;    /* the requests that the present call waits for */
    int depth;           /* of MPI's regions */
    fc_region_kind call; /* that it is in */
    uint64_t probe;      /* from 1, where the act of a probe lies, if that was its last call */
    bool has_begun, is_starting, has_ended, communicates;
    OTF2_TimeStamp began, entered, resumed, last,
        inside; /* `resumed` is when it last left such a call */
} walk;

static OTF2_CallbackCode status_of(const walk *self)
{
    return fc_reader_ok(self->archive->reader) ? OTF2_CALLBACK_SUCCESS : OTF2_CALLBACK_INTERRUPT;
}

static OTF2_CallbackCode refuse(const walk *self, const char *what, const char *why)
{
    fc_reader_fail(self->archive->reader, FC_NOWHERE, "%s, event %u of rank %d: %s%s",
                   self->archive->anchor, self->place, self->rank, what, why);
    return OTF2_CALLBACK_INTERRUPT;
}

static uint64_t add(walk *self, fc_act act)
{
    return self->spool ? fc_spool_add(self->spool, self->rank, act) : 0;
}

static void compute_until(walk *self, OTF2_TimeStamp time)
{
    if (time > self->resumed)
        add(self, (fc_act){.kind = FC_ACT_COMPUTE,
                           .seconds = (double)(time - self->resumed) / self->archive->ticks_per_s});
}

static void begin_communication(walk *self)
{
    if (!self->communicates)
        compute_until(self, self->entered);
    self->communicates = true;
}

/* Whether a record of communication belongs to the run. Those inside MPI_Init and MPI_Finalize do
 * not. */
static bool takes_part(walk *self, uint64_t position)
{
    self->place = (uint32_t)position;
    if (self->rank < 0)
        fc_reader_fail(self->archive->reader, FC_NOWHERE,
                       "%s: several threads of a rank call MPI, and only one can be replayed",
                       self->archive->anchor);
    else if (self->depth == 0)
        refuse(self, "a message or collective lies in no MPI call",
               ", so its wait cannot be told from computation; record MPI's regions too");
    if (self->is_starting || self->has_ended || !fc_reader_ok(self->archive->reader))
        return false;
    begin_communication(self);
    return true;
}

static OTF2_CallbackCode on_enter(EVENT, OTF2_RegionRef reference)
{
    walk *self = context;
    const fc_region *region =
        g_hash_table_lookup(self->archive->regions, GUINT_TO_POINTER(reference));
    self->place = (uint32_t)position;
    if (!self->has_begun)
        self->began = self->resumed = time;
    self->has_begun = true;
    if (!region || self->rank < 0 || self->has_ended || self->depth++ > 0)
        return status_of(self);
    if (region->kind == FC_REGION_UNSUPPORTED)
        return refuse(self, region->name,
                      " cannot be replayed; a trace may have messages and collectives");
    self->entered = self->last = MAX(time, self->resumed);
    self->is_starting = region->kind == FC_REGION_INIT;
    self->has_ended = region->kind == FC_REGION_FINALIZE;
    self->call = region->kind;
    if (region->kind == FC_REGION_WAITS || region->kind == FC_REGION_PROBES)
        begin_communication(self);
    if (region->kind == FC_REGION_PROBES)
        self->probe = add(self, (fc_act){.kind = FC_ACT_NOTHING}) + 1;
    return status_of(self);
}

static OTF2_CallbackCode on_leave(EVENT, OTF2_RegionRef reference)
{
    walk *self = context;
    self->place = (uint32_t)position;
    if (self->has_ended || self->rank < 0)
        return status_of(self);
    self->last = MAX(time, self->last);
    if (!g_hash_table_contains(self->archive->regions, GUINT_TO_POINTER(reference)) ||
        self->depth == 0 || --self->depth > 0)
        return status_of(self);
    for (guint i = 0; i < self->blocking->len; i++)
        add(self,
            (fc_act){.kind = FC_ACT_WAIT, .request = g_array_index(self->blocking, uint32_t, i)});
    self->probe = self->communicates && self->call != FC_REGION_PROBES ? 0 : self->probe;
    self->inside += self->communicates ? self->last - self->entered : 0;
    self->resumed = self->communicates || self->is_starting ? self->last : self->resumed;
    self->began = self->is_starting ? self->last : self->began;
    self->communicates = self->is_starting = false;
    self->blocking->len = 0;
    return status_of(self);
}

/* Fills in an act's communicator and its peer there, and returns the communicator, or NULL after an
 * error. */
static const fc_communicator *address(walk *self, fc_act *act, OTF2_CommRef reference,
                                      uint32_t peer)
{
    known_communicator *known = g_hash_table_lookup(self->known, GUINT_TO_POINTER(reference));
    fc_communicator *found = known ? self->communicators->pdata[known->number] : NULL;
    if (!found || (found->size == 1 && found->members[0] != self->rank)) {
        known = g_new0(known_communicator, 1);
        known->number = self->communicators->len;
        g_hash_table_insert(self->known, GUINT_TO_POINTER(reference), known);
        found =
            fc_archive_communicator(self->archive, reference, self->rank, &known->has_global_ranks);
        if (!found) {
            refuse(self, "the communicator joins two groups, or the trace does not define it", "");
            return NULL;
        }
        g_ptr_array_add(self->communicators, found);
    }
    bool has_peer = act->kind != FC_ACT_CALL || fc_collectives[act->collective].rooted;
    uint32_t index = known->has_global_ranks ? 0 : peer;
    while (known->has_global_ranks && index < (uint32_t)found->size &&
           (uint32_t)found->members[index] != peer)
        index++;
    if ((has_peer && index >= (uint32_t)found->size) || act->bytes > FC_MAX_MESSAGE_BYTES) {
        refuse(self,
               "the peer is not in the communicator, or the size is above the limit of 2^50 bytes",
               "");
        return NULL;
    }
    act->communicator = known->number;
    act->peer = has_peer ? (int)index : 0;
    return found;
}

static fc_act message(walk *self, fc_act_kind kind, uint32_t peer, OTF2_CommRef communicator,
                      uint32_t tag, uint64_t bytes)
{
    fc_act act = {.kind = kind,
                  .bytes = bytes,
                  .tag = tag,
                  .place = self->place,
                  .flags = self->call == FC_REGION_SYNCHRONISES ? FC_ACT_SYNCHRONOUS : 0};
    address(self, &act, communicator, peer);
    return act;
}

/* Score-P counts a rank's own block too, unless the call was in place. */
static uint64_t per_rank(uint64_t bytes, int ranks)
{
    return bytes % ranks && ranks > 1 && bytes % (ranks - 1) == 0 ? bytes / (ranks - 1)
                                                                  : (bytes + ranks - 1) / ranks;
}

/* Making a communicator is taken for a barrier, and freeing one for nothing. */
static fc_act collective(walk *self, OTF2_CollectiveOp operation, OTF2_CommRef communicator,
                         uint32_t root, uint64_t sent, uint64_t received)
{
    static const fc_collective_id ids[] = {
        FC_BARRIER,   FC_BCAST,          FC_GATHER,   FC_GATHER,    FC_SCATTER,        FC_SCATTER,
        FC_ALLGATHER, FC_ALLGATHERV,     FC_ALLTOALL, FC_ALLTOALLV, FC_ALLTOALLV,      FC_ALLREDUCE,
        FC_REDUCE,    FC_REDUCE_SCATTER, FC_SCAN,     FC_SCAN,      FC_REDUCE_SCATTER, FC_BARRIER};
    if (operation >= G_N_ELEMENTS(ids))
        return (fc_act){.kind = FC_ACT_NOTHING};
    fc_act act = {.kind = FC_ACT_CALL, .collective = ids[operation], .place = self->place};
    const fc_communicator *members = address(self, &act, communicator, root);
    if (!members)
        return act;
    bool is_rooted = fc_collectives[act.collective].rooted,
         is_root = members->members[act.peer] == self->rank;
    bool is_uneven = operation == OTF2_COLLECTIVE_OP_GATHERV ||
                     operation == OTF2_COLLECTIVE_OP_SCATTERV || act.collective == FC_ALLTOALLV;
    act.flags = is_uneven ? FC_ACT_UNEVEN : 0;
    if (act.collective == FC_SCAN)
        act.bytes =
            (sent + received) / MAX(members->size + ((sent + received) % (members->size + 1) ||
                                                             operation == OTF2_COLLECTIVE_OP_EXSCAN
                                                         ? -1
                                                         : 1),
                                    1);
    else if (is_rooted && !is_root)
        act.bytes = MAX(sent, received);
    else if (act.collective != FC_BARRIER)
        act.bytes = per_rank(is_rooted                         ? MAX(sent, received)
                             : act.collective == FC_ALLGATHERV ? received
                                                               : sent,
                             members->size);
    self->has_calls |= act.bytes > 0;
    return act;
}

/* A receive that follows a probe takes place there, since that is where the rank waited. */
static void post_blocking(walk *self, fc_act act)
{
    act.request = ++self->posted;
    if (act.kind == FC_ACT_RECV && self->probe && self->spool && self->blocking->len == 0) {
        act.flags |= FC_ACT_BLOCKING;
        fc_spool_replace(self->spool, self->rank, self->probe - 1, act);
        self->probe = 0;
        return;
    }
    if (self->call != FC_REGION_BUFFERS)
        g_array_append_val(self->blocking, act.request);
    add(self, act);
}

static void post_open(walk *self, fc_act act, uint64_t id)
{
    act.request = ++self->posted;
    if (self->call == FC_REGION_BUFFERS) {
        add(self, act);
        return;
    }
    open_request *request = g_memdup2(
        &(open_request){id, add(self, act), act.request, self->place, act.kind == FC_ACT_SEND},
        sizeof *request);
    g_hash_table_replace(self->open, &request->id, request);
}

/* `act` is NULL for a send, whose act is known from the start. */
static void complete(walk *self, uint64_t id, fc_act *act)
{
    const open_request *request = g_hash_table_lookup(self->open, &id);
    if (!request) {
        if (act && act->kind != FC_ACT_NOTHING)
            post_blocking(self, *act);
        return;
    }
    if (act && self->spool) {
        act->request = request->request;
        act->place = request->place;
        fc_spool_replace(self->spool, self->rank, request->where, *act);
    }
    self->completed += !request->is_send;
    add(self, (fc_act){.kind = FC_ACT_WAIT, .request = request->request});
    g_hash_table_remove(self->open, &id);
}

static OTF2_CallbackCode on_send(EVENT, uint32_t peer, OTF2_CommRef communicator, uint32_t tag,
                                 uint64_t bytes)
{
    if (takes_part(context, position))
        post_blocking(context, message(context, FC_ACT_SEND, peer, communicator, tag, bytes));
    return status_of(context);
}

static OTF2_CallbackCode on_recv(EVENT, uint32_t peer, OTF2_CommRef communicator, uint32_t tag,
                                 uint64_t bytes)
{
    if (takes_part(context, position))
        post_blocking(context, message(context, FC_ACT_RECV, peer, communicator, tag, bytes));
    return status_of(context);
}

static OTF2_CallbackCode on_isend(EVENT, uint32_t peer, OTF2_CommRef communicator, uint32_t tag,
                                  uint64_t bytes, uint64_t id)
{
    if (takes_part(context, position))
        post_open(context, message(context, FC_ACT_SEND, peer, communicator, tag, bytes), id);
    return status_of(context);
}

static OTF2_CallbackCode on_request(EVENT, uint64_t id)
{
    if (takes_part(context, position))
        post_open(context, (fc_act){.kind = FC_ACT_NOTHING}, id);
    return status_of(context);
}

static OTF2_CallbackCode on_isend_complete(EVENT, uint64_t id)
{
    if (takes_part(context, position))
        complete(context, id, NULL);
    return status_of(context);
}

static OTF2_CallbackCode on_cancelled(EVENT, uint64_t id)
{
    if (takes_part(context, position))
        complete(context, id, &(fc_act){.kind = FC_ACT_NOTHING});
    return status_of(context);
}

static OTF2_CallbackCode on_irecv(EVENT, uint32_t peer, OTF2_CommRef communicator, uint32_t tag,
                                  uint64_t bytes, uint64_t id)
{
    if (!takes_part(context, position))
        return status_of(context);
    fc_act act = message(context, FC_ACT_RECV, peer, communicator, tag, bytes);
    complete(context, id, &act);
    return status_of(context);
}

static OTF2_CallbackCode on_collective(EVENT, OTF2_CollectiveOp operation,
                                       OTF2_CommRef communicator, uint32_t root, uint64_t sent,
                                       uint64_t received)
{
    if (!takes_part(context, position))
        return status_of(context);
    fc_act act = collective(context, operation, communicator, root, sent, received);
    act.flags |= FC_ACT_BLOCKING;
    add(context, act);
    return status_of(context);
}

static OTF2_CallbackCode on_icollective(EVENT, OTF2_CollectiveOp operation,
                                        OTF2_CommRef communicator, uint32_t root, uint64_t sent,
                                        uint64_t received, uint64_t id)
{
    if (!takes_part(context, position))
        return status_of(context);
    fc_act act = collective(context, operation, communicator, root, sent, received);
    complete(context, id, &act);
    return status_of(context);
}

static void add_callbacks(walk *self, OTF2_EvtReader *events)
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

/* A location's own definitions map its references to the global ones, and its clock to the common
 * one. */
static void read_location(walk *self, OTF2_LocationRef location, bool has_definitions)
{
    OTF2_Reader *otf2 = self->archive->otf2;
    OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(otf2, location);
    OTF2_DefReader *definitions = has_definitions ? OTF2_Reader_GetDefReader(otf2, location) : NULL;
    uint64_t count = 0;
    if (definitions) {
        fc_archive_check(self->archive,
                         OTF2_Reader_ReadAllLocalDefinitions(otf2, definitions, &count));
        OTF2_Reader_CloseDefReader(otf2, definitions);
    }
    if (!fc_archive_check(self->archive, events ? OTF2_SUCCESS : OTF2_ERROR_ENOENT))
        return;
    add_callbacks(self, events);
    fc_archive_check(self->archive, OTF2_Reader_ReadAllLocalEvents(otf2, events, &count));
    OTF2_Reader_CloseEvtReader(otf2, events);
}

static void end_rank(walk *self, GArray *times)
{
    compute_until(self, self->last);
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, self->open);
    for (void *request; g_hash_table_iter_next(&entries, NULL, &request);)
        self->uncompleted += !((open_request *)request)->is_send;
    fc_recorded own = {(double)(MAX(self->last, self->began) - self->began) /
                           self->archive->ticks_per_s,
                       (double)self->inside / self->archive->ticks_per_s};
    g_array_append_val(times, own);
}

static void judge(const walk *self)
{
    const fc_archive *archive = self->archive;
    if (self->uncompleted && !self->completed)
        fc_reader_fail(archive->reader, FC_NOWHERE,
                       "%s: the trace records %s non-blocking receives and none of their "
                       "completions, which name the sender (EZTrace leaves them out); record it "
                       "with libfabricast-record.so or Score-P",
                       archive->anchor, fc_format_count(self->uncompleted).text);
    else if (self->uncompleted)
        fc_reader_warn(
            archive->reader, FC_NOWHERE,
            "%s: %s non-blocking receives or collectives never complete, and are left out",
            archive->anchor, fc_format_count(self->uncompleted).text);
    char *creator = NULL;
    OTF2_Reader_GetCreator(archive->otf2, &creator);
    if (self->has_calls && fc_reader_ok(archive->reader) &&
        !(creator && (strstr(creator, "Score-P") || strstr(creator, "Fabricast"))))
        fc_reader_warn(archive->reader, FC_NOWHERE,
                       "%s: the sizes of collectives are read as Score-P counts them, and another "
                       "tool wrote this trace",
                       archive->anchor);
    free(creator);
}

static GArray *walk_all(fc_archive *archive, fc_spool *spool)
{
    g_autoptr(GArray) locations = g_array_append_vals(g_array_copy(archive->ranks),
                                                      archive->others->data, archive->others->len);
    for (guint i = 0; i < locations->len; i++)
        OTF2_Reader_SelectLocation(archive->otf2, g_array_index(locations, uint64_t, i));
    bool has_definitions = OTF2_Reader_OpenDefFiles(archive->otf2) == OTF2_SUCCESS;
    fc_archive_check(archive, OTF2_Reader_OpenEvtFiles(archive->otf2));
    g_autoptr(GPtrArray) communicators =
        spool ? g_ptr_array_ref(fc_spool_source(spool)->communicators) : fc_communicators_new(1);
    g_autoptr(GHashTable) known = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                          open = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    g_autoptr(GArray) blocking = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    GArray *times = g_array_new(FALSE, FALSE, sizeof(fc_recorded));
    walk self = {0};
    for (guint i = 0; i < locations->len && fc_reader_ok(archive->reader); i++) {
        self = (walk){archive,          spool,
                      communicators,    known,
                      self.uncompleted, self.completed,
                      self.has_calls,   .rank = i < archive->ranks->len ? (int)i : -1,
                      .open = open,     .blocking = blocking};
        g_hash_table_remove_all(open);
        read_location(&self, g_array_index(locations, uint64_t, i), has_definitions);
        if (self.rank >= 0)
            end_rank(&self, times);
    }
    if (self.archive && fc_reader_ok(archive->reader))
        judge(&self);
    return times;
}

fc_source *fc_otf2_read(fc_reader *reader, const char *anchor)
{
    g_autoptr(fc_archive) archive = fc_archive_open(reader, anchor);
    fc_spool *spool = archive ? fc_spool_new(reader, (int)archive->ranks->len,
                                             g_strdupv((char *[]){(char *)anchor, NULL}), "event")
                              : NULL;
    if (!spool)
        return NULL;
    g_array_unref(walk_all(archive, spool));
    return fc_spool_rewind(spool);
}

GArray *fc_otf2_times(fc_reader *reader, const char *anchor)
{
    g_autoptr(fc_archive) archive = fc_archive_open(reader, anchor);
    g_autoptr(GArray) times = archive ? walk_all(archive, NULL) : NULL;
    return fc_reader_ok(reader) ? g_steal_pointer(&times) : NULL;
}
