/* Divides a job's workers into groups. */
#include "models/runtime/tracks/grouping.h"

/* A track makes one call at a time, so all communicators can have the same context. */
static fc_communicator *communicator_of(const fc_group *group, const int *ranks)
{
    int *members = g_new(int, group->size);
    for (int i = 0; i < group->size; i++)
        members[i] = ranks[group->members[i]];
    return fc_communicator_new(group->size, members, 0);
}

fc_grouping *fc_grouping_new(const int *ranks, const int *colours, int workers)
{
    fc_grouping *self = g_new(fc_grouping, 1);
    *self = (fc_grouping){.group_of = g_memdup2(colours, workers * sizeof *colours),
                          .position_of = g_new0(int, workers),
                          .members = g_new0(int, workers)};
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
    for (int i = 0; i < self->count; i++)
        self->groups[i].communicator = communicator_of(&self->groups[i], ranks);
    return self;
}

void fc_grouping_free(void *memory)
{
    fc_grouping *self = memory;
    for (int i = 0; i < self->count; i++)
        fc_communicator_free(self->groups[i].communicator);
    g_free(self->groups);
    g_free(self->group_of);
    g_free(self->position_of);
    g_free(self->members);
    g_free(self);
}
