/* A stored graph of tasks and dependencies, as a GOAL file gives it, and its source. */
#pragma once

#include "models/runtime/sources/source.h"

typedef struct {
    fc_task task; /* its `id` and `place` are its index in the schedule */
    const char *label;
    int rank, line;
} fc_scheduled_task;

/* Both tasks belong to the same rank. */
typedef struct {
    uint32_t before, after;
    bool on_start; /* `after` waits only for `before` to start, which must not be a call */
} fc_dependency;

typedef struct {
    const char *file;
    int ranks;
    GArray *tasks;        /* of fc_scheduled_task; those of one rank stand together */
    GArray *dependencies; /* of fc_dependency */
    GStringChunk *labels;
} fc_schedule;

fc_schedule *fc_schedule_new(const char *file);
void fc_schedule_free(fc_schedule *schedule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_schedule, fc_schedule_free)

#define FC_NO_TASK UINT32_MAX

/* Appends a task and returns its index. It waits for the task with the index `after`, unless that
 * is FC_NO_TASK. It must be a computation, a message or a call, and not FC_TASK_BLOCKING. */
uint32_t fc_schedule_add(fc_schedule *schedule, fc_scheduled_task task, uint32_t after);

/* Takes the schedule. Fails with FC_ERROR_STUCK when its dependencies form a cycle. */
fc_source *fc_schedule_source(fc_schedule *schedule, GError **error);
