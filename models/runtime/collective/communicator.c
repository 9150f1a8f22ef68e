/* Communicators: groups of ranks that make collective calls together. */
#include "models/runtime/collective/communicator.h"

fc_communicator *fc_communicator_new(int size, int *members, guint context)
{
    fc_communicator *self = g_new(fc_communicator, 1);
    *self = (fc_communicator){
        .size = size, .members = members, .context = (uint16_t)(context % FC_CONTEXTS)};
    return self;
}

void fc_communicator_free(void *memory)
{
    fc_communicator *self = memory;
    for (size_t i = 0; i < G_N_ELEMENTS(self->queues); i++) {
        if (self->queues[i])
            g_ptr_array_unref(self->queues[i]->instances);
        g_free(self->queues[i]);
    }
    g_clear_pointer(&self->positions, g_hash_table_unref);
    g_free(self->members);
    g_free(self);
}

GPtrArray *fc_communicators_new(int ranks)
{
    GPtrArray *communicators = g_ptr_array_new_with_free_func(fc_communicator_free);
    g_ptr_array_add(communicators, fc_communicator_new(ranks, NULL, 0));
    return communicators;
}

int fc_communicator_position(fc_communicator *self, int rank)
{
    enum { LONGEST_SEARCH = 16 }; /* a small communicator is not worth a table */
    if (!self->members)
        return rank < self->size ? rank : -1;
    if (self->size <= LONGEST_SEARCH) {
        int position = self->size - 1;
        while (position >= 0 && self->members[position] != rank)
            position--;
        return position;
    }
    if (!self->positions) {
        self->positions = g_hash_table_new(NULL, NULL);
        for (int i = 0; i < self->size; i++)
            g_hash_table_insert(self->positions, GINT_TO_POINTER(self->members[i]),
                                GINT_TO_POINTER(i + 1));
    }
    return GPOINTER_TO_INT(g_hash_table_lookup(self->positions, GINT_TO_POINTER(rank))) - 1;
}

fc_call_queue *fc_communicator_queue(fc_communicator *self, int stream)
{
    g_assert(stream >= 0 && stream <= FC_CALL_STREAMS);
    if (!self->queues[stream]) {
        self->queues[stream] = g_malloc0(sizeof(fc_call_queue) + self->size * sizeof(uint32_t));
        self->queues[stream]->instances = g_ptr_array_new();
    }
    return self->queues[stream];
}
