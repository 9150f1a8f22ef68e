/* Turns one call of an algorithm into operations, a step at a time. */
#include "models/collective/run.h"

#include <inttypes.h>

typedef struct {
    int64_t next_step;
    uint64_t unreduced_bytes;
    int unfinished;
} lane;

typedef struct {
    fc_program program;
    const fc_algorithm *algorithm;
    fc_call call;
    bool timed_reductions;
    lane *lanes;
    fc_step step;
} run;

/* Issues the rank's next step that has anything in it. */
static void advance(run *self, int rank, fc_ticks time, fc_ops *ready)
{
    lane *state = &self->lanes[rank];
    if (state->unreduced_bytes) {
        fc_ops_add(ready, (fc_op){.kind = FC_OP_REDUCE,
                                  .rank = rank,
                                  .bytes = state->unreduced_bytes,
                                  .ready = time});
        state->unreduced_bytes = 0;
        state->unfinished = 1;
        return;
    }
    for (self->step.count = 0; self->step.count == 0;)
        if (!self->algorithm->step(&self->call, rank, state->next_step++, &self->step))
            return;
    for (int i = 0; i < self->step.count; i++) {
        const fc_message *message = &self->step.messages[i];
        fc_ops_add(ready, (fc_op){.kind = message->action == FC_SEND ? FC_OP_SEND : FC_OP_RECV,
                                  .rank = rank,
                                  .peer = message->peer,
                                  .bytes = message->span.bytes,
                                  .ready = time});
        if (message->action == FC_RECV_AND_REDUCE && self->timed_reductions)
            state->unreduced_bytes += message->span.bytes;
    }
    state->unfinished = self->step.count;
}

static void start(fc_program *program, int rank, fc_ops *ready)
{
    advance((run *)program, rank, 0, ready);
}

static void finished(fc_program *program, const fc_op *op, fc_ticks time, fc_ops *ready)
{
    run *self = (run *)program;
    if (--self->lanes[op->rank].unfinished == 0)
        advance(self, op->rank, time, ready);
}

static char *locate(const fc_program *program, const fc_op *op)
{
    const run *self = (const run *)program;
    return g_strdup_printf("%s, step %" PRId64, self->algorithm->name,
                           self->lanes[op->rank].next_step);
}

static void free_run(fc_program *program)
{
    run *self = (run *)program;
    g_free(self->lanes);
    g_free(self->step.messages);
    g_free(self);
}

fc_program *fc_collective_program(const fc_algorithm *algorithm, const fc_call *call,
                                  bool timed_reductions)
{
    run *self = g_new0(run, 1);
    self->program = (fc_program){.ranks = call->ranks,
                                 .cpus = 1,
                                 .nics = 1,
                                 .start = start,
                                 .finished = finished,
                                 .locate = locate,
                                 .free = free_run};
    self->algorithm = algorithm;
    self->call = *call;
    self->timed_reductions = timed_reductions;
    self->lanes = g_new0(lane, call->ranks);
    return &self->program;
}
