/* Runs a benchmark's loop, and notes when each rank leaves each barrier and each call. */
#include "models/workload/benchmark/loop.h"

#include "models/runtime/estimate/shortcuts.h"

enum { BARRIER_PLACE = INT32_MAX };

typedef enum { BEFORE_BARRIER, IN_BARRIER, IN_CALL, FINISHING_CALL } loop_stage;

typedef struct fc_loop_rank {
    int call;
    loop_stage stage;
} rank_state;

static loop_stage first_stage(const fc_loop *self, int call)
{
    return self->entries && call >= self->setup.untimed_calls ? BEFORE_BARRIER : IN_CALL;
}

static void prepare(fc_source *source, fc_calls *calls)
{
    fc_loop *self = (fc_loop *)source;
    if (self->repeated->prepare)
        self->repeated->prepare(self->repeated, calls);
    if (!self->entries) {
        source->only_call = self->setup.may_fold ? self->repeated->only_call : NULL;
        return;
    }
    fc_communicator *own = fc_communicator_new(self->ranks, NULL, FC_CONTEXTS - 1);
    self->barrier_communicator = source->communicators->len;
    g_ptr_array_add(source->communicators, own);
    self->barrier = fc_calls_prepare(calls, own, FC_DEFAULT_STREAM,
                                     &(fc_call_request){.collective = FC_BARRIER}, false);
    /* The barrier's skew is part of what is measured. Corrected alike, the whole loop scales with
     * the factor, which can then be set to give any measured time. */
    if (self->barrier && self->repeated->only_call)
        fc_prepared_correct_like(self->barrier, self->repeated->only_call);
}

static fc_work estimate(fc_source *source, fc_shortcuts allowed)
{
    const fc_loop *self = (const fc_loop *)source;
    int calls = self->setup.calls;
    fc_work work = {.state_bytes =
                        (double)self->ranks * calls * sizeof(fc_ticks) * (self->entries ? 2 : 1)};
    fc_work_add_after(&work, self->repeated->estimate(self->repeated, allowed), calls);
    if (self->barrier)
        fc_work_add_after(&work, fc_work_of_prepared(self->barrier, 1, 1, allowed),
                          calls - self->setup.untimed_calls);
    return work;
}

static void next(fc_source *source, int rank, fc_ticks now, fc_task *task, fc_task_details *details)
{
    fc_loop *self = (fc_loop *)source;
    rank_state *own = &self->states[rank];
    size_t index = (size_t)rank * self->setup.calls + own->call;
    *task = (fc_task){.kind = FC_TASK_NOTHING};
    switch (own->stage) {
    case BEFORE_BARRIER:
        *task = (fc_task){.kind = FC_TASK_CALL,
                          .flags = FC_TASK_BLOCKING,
                          .communicator = self->barrier_communicator,
                          .place = BARRIER_PLACE};
        details->prepared = self->barrier;
        own->stage = IN_BARRIER;
        break;
    case IN_BARRIER:
        self->entries[index] = now;
        own->stage = IN_CALL;
        break;
    case IN_CALL:
        self->repeated->next(self->repeated, rank, now, task, details);
        /* A receive from any source must not take a message of the next call. */
        details->context = (uint16_t)(own->call % FC_CONTEXTS);
        if (task->kind == FC_TASK_END) {
            *task = (fc_task){.kind = FC_TASK_WAIT_UNTIL, .bytes = 0};
            own->stage = FINISHING_CALL;
        }
        break;
    case FINISHING_CALL:
        self->exits[index] = now;
        own->stage = first_stage(self, ++own->call);
        if (own->call < self->setup.calls)
            self->repeated->restart(self->repeated, rank);
        else
            task->kind = FC_TASK_END;
        break;
    }
}

static void notify(fc_source *source, uint32_t id, bool has_finished, fc_ticks time)
{
    fc_source *repeated = ((fc_loop *)source)->repeated;
    repeated->notify(repeated, id, has_finished, time);
}

static char *locate(const fc_source *source, int rank, uint32_t place)
{
    const fc_source *repeated = ((const fc_loop *)source)->repeated;
    return place == BARRIER_PLACE ? g_strdup("the benchmark's barrier")
                                  : repeated->locate(repeated, rank, place);
}

/* That of the rank that is furthest behind. */
static double progress(const fc_source *source, double of_calls)
{
    const fc_loop *self = (const fc_loop *)source;
    const rank_state *last = self->states;
    for (int rank = 1; rank < self->ranks; rank++)
        last = self->states[rank].call < last->call ? &self->states[rank] : last;
    double of_call =
        last->stage >= IN_CALL ? self->repeated->progress(self->repeated, of_calls) : 0;
    return MIN((last->call + of_call) / self->setup.calls, 1);
}

static void free_loop(fc_source *source)
{
    fc_loop *self = (fc_loop *)source;
    fc_source_free(self->repeated);
    g_free(self->states);
    g_free(self->entries);
    g_free(self->exits);
    g_free(self);
}

fc_loop *fc_loop_new(fc_source *repeated, fc_loop_setup setup)
{
    g_assert(repeated->restart && !repeated->is_dynamic);
    int ranks = fc_source_ranks(repeated);
    size_t times = (size_t)ranks * setup.calls;
    fc_loop *self = g_new(fc_loop, 1);
    *self = (fc_loop){.source = {.communicators = repeated->communicators,
                                 .cpus = repeated->cpus,
                                 .nics = repeated->nics,
                                 .any_source = repeated->any_source,
                                 .repeats_call = true,
                                 .prepare = prepare,
                                 .estimate = estimate,
                                 .next = next,
                                 .notify = repeated->notify ? notify : NULL,
                                 .locate = locate,
                                 .progress = progress,
                                 .free = free_loop},
                      .repeated = repeated,
                      .setup = setup,
                      .ranks = ranks,
                      .states = g_new(rank_state, ranks),
                      .entries =
                          setup.timing.pacing == FC_AFTER_BARRIER ? g_new0(fc_ticks, times) : NULL,
                      .exits = g_new0(fc_ticks, times)};
    for (int rank = 0; rank < ranks; rank++)
        self->states[rank] = (rank_state){0, first_stage(self, 0)};
    return self;
}
