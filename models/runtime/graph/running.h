/* The state of an application: run.c takes its ranks through their tasks, and calls.c runs its
 * collectives. */
#pragma once

#include "base/pool.h"
#include "models/collective/algorithm.h"
#include "models/runtime/graph/application.h"

/* Exists while it is unfinished. */
typedef struct {
    int rank;
    uint32_t id, place;
    int unfinished;          /* operations */
    uint64_t bytes, *blocks; /* of an uneven call */
    bool is_uneven;
} fc_pending;

/* What an operation's token stands for. */
typedef struct {
    fc_pending *request;       /* NULL for a computation, and on a switch */
    struct fc_gathering *call; /* NULL unless it is part of one */
    uint32_t token;            /* in the call's own program; or the next free slot */
    int position;
} fc_slot;

typedef struct {
    fc_pending *awaited;
    int unfinished, most; /* requests: it goes on when the first is no more than the second */
    double compute_s;
    fc_ticks end;
} fc_process;

typedef struct {
    fc_program program;
    fc_diagnostics *diagnostics;
    fc_source *source;
    fc_environment environment;
    fc_value *algorithms;
    double compute_scale;
    fc_process *processes;
    GHashTable *requests;
    fc_pool request_pool;
    GArray *slots;
    uint32_t free_slot; /* from 1 */
    struct fc_calls *calls;
    double messages, bytes; /* from point to point */
    fc_ticks now;
    fc_ops *ready;
} fc_application;

/* Returns the token. */
uint32_t fc_application_slot(fc_application *self, fc_slot slot);

/* Ends the run with an error about a task. */
void fc_application_fail(fc_application *self, int rank, uint32_t place, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* The workload's `algorithm`. A Lua file becomes a mapping from its collective. */
fc_value *fc_choice_read(fc_diagnostics *diagnostics, const fc_value *workload);

/* NULL for the library's choice. One name holds for the collectives that have such an algorithm. */
const fc_value *fc_choice_for(const fc_value *algorithms, fc_collective_id id, bool under_nccl);

/* Whether any call could take an algorithm that passes the test. */
bool fc_choice_may_be(const fc_application *self, bool (*test)(const fc_algorithm *algorithm));

/* `is_called` has an entry for each collective. */
void fc_choice_warn_if_unused(const fc_application *self, const bool *is_called);

/* Also gives the program the switches, profiles and CPUs that its calls may need. */
struct fc_calls *fc_calls_new(fc_application *self);
void fc_calls_free(struct fc_calls *calls);

/* These add to the `unfinished` of the request for each operation that they issue. */
void fc_calls_enter(fc_application *self, fc_pending *request, const fc_task *task);
void fc_calls_finished(fc_application *self, fc_slot slot, const fc_op *op);

/* Fails if a call was left by all who entered it, and some of its members never did. */
void fc_calls_check(fc_application *self);
