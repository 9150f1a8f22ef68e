/* Divides a job's workers into groups, and finds the groups' shapes. */
#include "models/runtime/tracks/grouping.h"

static void free_shape(void *shape)
{
    fc_placement_free(shape);
}

/* A shape is the seats, with the nodes numbered in the order of their first members. */
static int find_shape(fc_grouping *self, GHashTable *known, const fc_group *group,
                      const fc_location *locations)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    fc_location *relative = g_new(fc_location, group->size);
    g_autofree fc_location *own = g_new(fc_location, group->size);
    for (int i = 0; i < group->size; i++) {
        own[i] = locations[group->members[i]];
        void *node = GINT_TO_POINTER(own[i].node);
        if (!g_hash_table_contains(numbers, node))
            g_hash_table_insert(numbers, node, GUINT_TO_POINTER(g_hash_table_size(numbers)));
        relative[i] =
            (fc_location){GPOINTER_TO_INT(g_hash_table_lookup(numbers, node)), own[i].slot};
    }
    g_autoptr(GBytes) key = g_bytes_new_take(relative, group->size * sizeof *relative);
    if (!g_hash_table_contains(known, key)) {
        fc_placement shape = {group->size, (int)g_hash_table_size(numbers), g_steal_pointer(&own)};
        g_hash_table_insert(known, g_bytes_ref(key), GUINT_TO_POINTER(self->shapes->len));
        g_ptr_array_add(self->shapes, g_memdup2(&shape, sizeof shape));
    }
    return GPOINTER_TO_INT(g_hash_table_lookup(known, key));
}

fc_grouping *fc_grouping_new(const fc_location *locations, const int *colours, int workers)
{
    fc_grouping *self = g_new(fc_grouping, 1);
    *self = (fc_grouping){.group_of = g_memdup2(colours, workers * sizeof *colours),
                          .position_of = g_new0(int, workers),
                          .members = g_new0(int, workers),
                          .shapes = g_ptr_array_new_with_free_func(free_shape)};
    for (int worker = 0; worker < workers; worker++)
        self->count = MAX(self->count, colours[worker] + 1);
    self->groups = g_new0(fc_group, self->count);
    for (int worker = 0; worker < workers; worker++)
        self->position_of[worker] = colours[worker] < 0 ? -1 : self->groups[colours[worker]].size++;
    for (int i = 0, first = 0; i < self->count; first += self->groups[i++].size) {
        self->groups[i].members = self->members + first;
        self->largest = MAX(self->largest, self->groups[i].size);
    }
    for (int worker = 0; worker < workers; worker++)
        if (colours[worker] >= 0)
            self->members[self->groups[colours[worker]].members - self->members +
                          self->position_of[worker]] = worker;
    g_autoptr(GHashTable) known =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (int i = 0; i < self->count; i++)
        self->groups[i].shape = find_shape(self, known, &self->groups[i], locations);
    return self;
}

void fc_grouping_free(void *memory)
{
    fc_grouping *self = memory;
    g_ptr_array_unref(self->shapes);
    g_free(self->groups);
    g_free(self->group_of);
    g_free(self->position_of);
    g_free(self->members);
    g_free(self);
}
