/* Gives every rank the same list of collectives and computations. */
#include "models/workload/collective/sequence.h"

#include "models/runtime/estimate/shortcuts.h"
#include "models/workload/collective/groups.h"

/* One group's call in an entry. */
typedef struct {
    uint32_t communicator;
    fc_prepared_call *prepared;
} group_call;

typedef struct {
    GArray *calls; /* of group_call; NULL for a computation */
    int *call_of;  /* for each rank, from 1, or 0 for none; NULL if all ranks make one call */
    fc_call_request request;
    double compute_s;
    bool is_blocking;
} entry;

struct fc_sequence {
    fc_source source;
    GArray *entries;
    GHashTable *communicators; /* their indices, by their members */
    uint16_t *next_entry;      /* of each rank */
};

static entry *entry_at(const fc_sequence *self, guint index)
{
    return &g_array_index(self->entries, entry, index);
}

void fc_sequence_add_compute(fc_sequence *self, double seconds)
{
    g_array_append_vals(self->entries, &(entry){.compute_s = seconds, .is_blocking = true}, 1);
    self->source.cpus = 1;
}

static bool is_everyone(const GArray *members, int ranks)
{
    for (guint i = 0; i < members->len; i++)
        if (g_array_index(members, int, i) != (int)i)
            return false;
    return (int)members->len == ranks;
}

/* Calls on the same ranks use the same communicator, so that NCCL runs them in order. The groups of
 * one entry have no rank in common, so the entry's number will do as their context. */
static uint32_t communicator_of(fc_sequence *self, const GArray *members)
{
    GPtrArray *all = self->source.communicators;
    if (is_everyone(members, fc_source_ranks(&self->source)))
        return 0;
    size_t bytes = members->len * sizeof(int);
    g_autoptr(GBytes) key = g_bytes_new(members->data, bytes);
    guint index = GPOINTER_TO_UINT(g_hash_table_lookup(self->communicators, key));
    if (index == 0) {
        index = all->len;
        g_ptr_array_add(all, fc_communicator_new((int)members->len, g_memdup2(members->data, bytes),
                                                 self->entries->len + 1));
        g_hash_table_insert(self->communicators, g_steal_pointer(&key), GUINT_TO_POINTER(index));
    }
    return index;
}

void fc_sequence_add_call(fc_diagnostics *diagnostics, fc_sequence *self, const fc_value *call,
                          bool is_blocking)
{
    int ranks = fc_source_ranks(&self->source);
    entry added = {.is_blocking = is_blocking};
    g_autoptr(GPtrArray) groups = fc_groups_read(diagnostics, call, ranks, G_MAXUINT);
    if (!groups || !fc_call_request_read(diagnostics, call, &added.request))
        return;
    added.calls = g_array_new(FALSE, TRUE, sizeof(group_call));
    g_array_set_size(added.calls, MAX(groups->len, 1));
    added.call_of = groups->len ? g_new0(int, ranks) : NULL;
    for (guint i = 0; added.call_of && i < groups->len; i++) {
        const GArray *members = groups->pdata[i];
        g_array_index(added.calls, group_call, i).communicator = communicator_of(self, members);
        for (guint j = 0; j < members->len; j++)
            added.call_of[g_array_index(members, int, j)] = (int)i + 1;
    }
    g_array_append_val(self->entries, added);
}

static void prepare(fc_source *source, fc_calls *calls)
{
    const fc_sequence *self = (const fc_sequence *)source;
    g_assert(self->entries->len <= UINT16_MAX);
    for (guint i = 0; i < self->entries->len; i++) {
        const entry *own = entry_at(self, i);
        for (guint j = 0; own->calls && j < own->calls->len; j++) {
            group_call *call = &g_array_index(own->calls, group_call, j);
            call->prepared =
                fc_calls_prepare(calls, fc_source_communicator(source, call->communicator),
                                 FC_DEFAULT_STREAM, &own->request, false);
            if (self->entries->len == 1 && call->communicator == 0)
                source->only_call = call->prepared;
        }
    }
}

/* A call that is not blocking is taken to end before the next begins, as NCCL's do. */
static fc_work estimate(fc_source *source, fc_shortcuts allowed)
{
    const fc_sequence *self = (const fc_sequence *)source;
    fc_work work = {0};
    for (guint i = 0; i < self->entries->len; i++) {
        const GArray *calls = entry_at(self, i)->calls;
        fc_work groups = {0};
        for (guint j = 0; calls && j < calls->len; j++)
            fc_work_add_beside(
                &groups,
                fc_work_of_prepared(g_array_index(calls, group_call, j).prepared, 1, 1, allowed));
        fc_work_add_after(&work, groups, 1);
    }
    return work;
}

static void next(fc_source *source, int rank, fc_ticks now G_GNUC_UNUSED, fc_task *task,
                 fc_task_details *details)
{
    fc_sequence *self = (fc_sequence *)source;
    uint32_t index = self->next_entry[rank];
    if (index == self->entries->len) {
        *task = (fc_task){.kind = FC_TASK_END};
        return;
    }
    self->next_entry[rank]++;
    const entry *own = entry_at(self, index);
    int number = own->call_of ? own->call_of[rank] : 1;
    *task = (fc_task){.kind = !own->calls ? FC_TASK_COMPUTE
                              : number    ? FC_TASK_CALL
                                          : FC_TASK_NOTHING,
                      .seconds = own->compute_s,
                      .id = index,
                      .place = index,
                      .flags = own->is_blocking ? FC_TASK_BLOCKING : 0};
    if (own->calls && number) {
        const group_call *call = &g_array_index(own->calls, group_call, number - 1);
        task->communicator = call->communicator;
        details->prepared = call->prepared;
    }
}

static void restart(fc_source *source, int rank)
{
    ((fc_sequence *)source)->next_entry[rank] = 0;
}

static char *locate(const fc_source *source, int rank, uint32_t place)
{
    const entry *own = entry_at((const fc_sequence *)source, place);
    int number = own->call_of ? own->call_of[rank] : 1;
    const fc_algorithm *algorithm =
        fc_prepared_plan(g_array_index(own->calls, group_call, number - 1).prepared)
            ->method.algorithm;
    return g_strdup_printf("call %u, %s %s", place + 1, fc_collectives[algorithm->collective].name,
                           algorithm->name);
}

/* That of the rank that is furthest behind. */
static double progress(const fc_source *source, double of_calls)
{
    const fc_sequence *self = (const fc_sequence *)source;
    guint begun = self->entries->len;
    for (int rank = 0; rank < fc_source_ranks(source); rank++)
        begun = MIN(begun, self->next_entry[rank]);
    return begun ? (begun - 1 + of_calls) / self->entries->len : 0;
}

static void clear_entry(void *memory)
{
    g_clear_pointer(&((entry *)memory)->calls, g_array_unref);
    g_free(((entry *)memory)->call_of);
}

static void free_sequence(fc_source *source)
{
    fc_sequence *self = (fc_sequence *)source;
    g_ptr_array_unref(source->communicators);
    g_array_unref(self->entries);
    g_hash_table_unref(self->communicators);
    g_free(self->next_entry);
    g_free(self);
}

fc_sequence *fc_sequence_new(int ranks)
{
    fc_sequence *self = g_new(fc_sequence, 1);
    *self = (fc_sequence){.source = {.communicators = fc_communicators_new(ranks),
                                     .prepare = prepare,
                                     .estimate = estimate,
                                     .next = next,
                                     .restart = restart,
                                     .locate = locate,
                                     .progress = progress,
                                     .free = free_sequence},
                          .entries = g_array_new(FALSE, FALSE, sizeof(entry)),
                          .communicators = g_hash_table_new_full(
                              g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
                          .next_entry = g_new0(uint16_t, ranks)};
    g_array_set_clear_func(self->entries, clear_entry);
    return self;
}

fc_source *fc_sequence_source(fc_sequence *self)
{
    return &self->source;
}
