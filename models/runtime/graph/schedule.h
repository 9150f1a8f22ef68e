/* A stored graph of operations, as a GOAL file gives it, and the program that runs it. */
#pragma once

#include "base/diagnostics.h"
#include "models/runtime/program.h"

typedef struct {
    fc_op op; /* its token is its position in the schedule */
    const char *label;
    int line;
} fc_scheduled_task;

typedef struct {
    uint32_t before, after;
    bool on_start; /* `after` waits only for `before` to start */
} fc_dependency;

typedef struct {
    const char *source;
    int ranks;
    GArray *tasks;        /* of fc_scheduled_task; a rank's stand together */
    GArray *dependencies; /* of fc_dependency */
    GStringChunk *labels;
} fc_schedule;

fc_schedule *fc_schedule_new(const char *source);
void fc_schedule_free(fc_schedule *schedule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_schedule, fc_schedule_free)

#define FC_NO_TASK UINT32_MAX

/* Appends an operation that waits for the task `after`, and returns its own number. */
uint32_t fc_schedule_add(fc_schedule *schedule, fc_op op, const char *label, uint32_t after);

/* Takes the schedule. Fails with FC_ERROR_STUCK when its dependencies form a cycle. */
fc_program *fc_schedule_program(fc_schedule *schedule, GError **error);
