/* Sets up a series of condensed calls: the links that it uses, and the rehearsals that it shares.
 */
#include "models/runtime/condensing/series.h"

#include "base/hash.h"

static void free_series(void *memory)
{
    fc_call_series *self = memory;
    fc_prepared_release(self->call);
    g_free(self->group.placement.locations);
    g_free((int *)self->group.ranks);
    g_free(self->sends);
    fc_footprint_clear(&self->footprint);
    g_clear_pointer(&self->disturbed, g_array_unref);
    g_free(self);
}

static guint hash_series(const void *key)
{
    const fc_call_series *self = key;
    return (guint)fc_hash(GPOINTER_TO_SIZE(self->call), self->communicator->number);
}

static gboolean same_series(const void *left, const void *right)
{
    const fc_call_series *a = left, *b = right;
    return a->site == b->site && a->call == b->call && a->communicator == b->communicator &&
           a->stream == b->stream;
}

static fc_rehearsal_group group_of(const fc_calls *calls, const fc_instance *instance)
{
    int size = instance->communicator->size, *ranks = g_new(int, size);
    fc_location *locations = g_new(fc_location, size);
    for (int position = 0; position < size; position++) {
        ranks[position] = fc_instance_endpoint(instance, position);
        locations[position] = calls->client.locations[ranks[position]];
    }
    return (fc_rehearsal_group){.placement = {size, instance->call->plan->nodes, locations},
                                .ranks = ranks,
                                .first_channel = instance->first_channel,
                                .takes_shortcuts = fc_prepared_tally(instance->call).messages >
                                                   FC_LARGE_CALL_MESSAGES};
}

/* Communicators may share rehearsals only if their slow ranks have the same positions. */
static uint64_t hash_slow_ranks(uint64_t hash, const fc_instance *instance)
{
    const GArray *slow_ranks = instance->call->plan->platform->slow_ranks;
    for (guint i = 0; i < slow_ranks->len; i++) {
        fc_slow_rank slow = g_array_index(slow_ranks, fc_slow_rank, i);
        int position = fc_communicator_position(instance->communicator, slow.rank);
        if (position >= 0 && slow.slowdown != 1)
            hash = fc_hash(fc_hash(hash, position), i);
    }
    return hash;
}

static fc_call_series *new_series(const fc_condenser *condenser, const fc_instance *instance,
                                  fc_call_series identity)
{
    const fc_program *program = condenser->calls->program;
    fc_prepared_call *call = g_rc_box_acquire(instance->call);
    fc_prepared_connections(call);
    uint64_t of_call = fc_hash(fc_hash(identity.site->key, fc_call_request_hash(&call->request)),
                               g_str_hash(call->plan->method.algorithm->name));
    fc_call_series *self = g_memdup2(&identity, sizeof identity);
    self->key = fc_hash(fc_hash(of_call, self->communicator->number), self->stream);
    self->group = group_of(condenser->calls, instance);
    self->sends = g_new(fc_op, call->connections->len);
    for (guint i = 0; i < call->connections->len; i++)
        self->sends[i] =
            fc_instance_send(instance, g_array_index(call->connections, fc_connection, i).send);
    if (fc_footprint_trace(&self->footprint, program, condenser->simulator->fabric,
                           condenser->claims, call->connections, self->sends,
                           &self->group.placement)) {
        uint64_t alike = fc_hash(fc_hash(of_call, call->profile << 8 | call->correction),
                                 self->footprint.signature);
        self->rehearsals =
            fc_history_rehearsals(fc_history_of(condenser->client.attempt),
                                  hash_slow_ranks(alike, instance), self->communicator->size);
    }
    if (!program->skipped.listener)
        g_clear_pointer(&self->sends, g_free);
    return self;
}

fc_call_series *fc_series_of(fc_condenser *condenser, const fc_instance *instance,
                             fc_condensed_site *site)
{
    if (!condenser->series) {
        condenser->series = g_ptr_array_new_with_free_func(free_series);
        condenser->series_set = g_hash_table_new(hash_series, same_series);
    }
    fc_call_series identity = {site, instance->call, instance->communicator, instance->stream,
                               .key = 0};
    fc_call_series *series = g_hash_table_lookup(condenser->series_set, &identity);
    if (!series) {
        series = new_series(condenser, instance, identity);
        g_ptr_array_add(condenser->series, series);
        g_hash_table_add(condenser->series_set, series);
    }
    return series;
}

void fc_series_clear_all(fc_condenser *condenser)
{
    g_clear_pointer(&condenser->series_set, g_hash_table_unref);
    g_clear_pointer(&condenser->series, g_ptr_array_unref);
}
