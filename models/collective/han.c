/* Runs han's pipeline. In each round a rank runs its blocking phases one after another, and its
 * non-blocking phases beside them. It finishes a round before it begins the next.
 *
 * A rank has one lane, as it has one CPU. So each step joins the next step of the blocking phase
 * with one step of every non-blocking phase, and lasts as long as the slowest of them. */
#include "models/collective/han.h"

#include "models/collective/patterns.h"

/* How far a rank has got. A step's number encodes it. */
typedef struct {
    int64_t round;
    int64_t nonblocking_step;
    int blocking_phase; /* an index into the phases; past the last when all have ended */
    int64_t blocking_step;
} progress;

typedef struct {
    const fc_call *call;
    const fc_han_stage *stages;
    const fc_phase *phases;
    int rank;
    int64_t segments, rounds, step_bound;
    fc_step part; /* the step of one phase */
} pipeline;

static progress decode(const pipeline *self, int64_t step)
{
    progress at = {.round = step % self->rounds};
    step /= self->rounds;
    at.nonblocking_step = step % self->step_bound;
    step /= self->step_bound;
    at.blocking_phase = (int)(step % (FC_MOST_PHASES + 1));
    at.blocking_step = step / (FC_MOST_PHASES + 1);
    return at;
}

static int64_t encode(const pipeline *self, progress at)
{
    g_assert(at.round < self->rounds && at.nonblocking_step < self->step_bound);
    int64_t blocking = at.blocking_step * (FC_MOST_PHASES + 1) + at.blocking_phase;
    return (blocking * self->step_bound + at.nonblocking_step) * self->rounds + at.round;
}

/* Adds a step of one phase to `out`. Returns false if the phase has ended for this round, or has
 * no segment in it. */
static bool add_phase_step(pipeline *self, int phase, int64_t round, int64_t step, fc_step *out)
{
    fc_han_stage stage = self->stages[phase];
    int64_t index = round - stage.delay;
    if (index < 0 || index >= self->segments ||
        stage.takes == (index == 0 ? FC_LATER_SEGMENTS : FC_FIRST_SEGMENT))
        return false;
    fc_span segment = fc_segment(self->call, fc_everything(self->call), index);
    fc_call call = *self->call;
    call.count = segment.bytes / call.element_bytes;
    fc_step *part = &self->part;
    if (!fc_phase_step(&call, phase, self->rank, step, part))
        return false;
    for (guint i = 0; out->pieces && i < part->pieces->len; i++) {
        fc_piece piece = g_array_index(part->pieces, fc_piece, i);
        piece.span.offset += segment.offset;
        piece.message += out->count;
        g_array_append_val(out->pieces, piece);
    }
    for (int i = 0; i < part->count; i++) {
        const fc_message *message = &part->messages[i];
        /* Non-blocking phases may have the same peer at the same time, so each has its own tag. */
        out->tag = fc_phase_is_nonblocking(&self->phases[phase]) ? UINT8_MAX - phase : message->tag;
        fc_step_add_message(out, message->action, message->peer, message->bytes);
    }
    return true;
}

/* These two add their phases' next step, and move `at` on. They return false if there was none. */
static bool advance_nonblocking(pipeline *self, progress *at, fc_step *out)
{
    bool has_step = false;
    for (int phase = 0; self->phases[phase].level; phase++)
        if (fc_phase_is_nonblocking(&self->phases[phase]))
            has_step |= add_phase_step(self, phase, at->round, at->nonblocking_step, out);
    at->nonblocking_step += has_step;
    return has_step;
}

static bool advance_blocking(pipeline *self, progress *at, fc_step *out)
{
    int before = out->count;
    while (out->count == before && self->phases[at->blocking_phase].level) {
        if (!fc_phase_is_nonblocking(&self->phases[at->blocking_phase]) &&
            add_phase_step(self, at->blocking_phase, at->round, at->blocking_step, out)) {
            at->blocking_step = self->part.next;
        } else {
            at->blocking_phase++;
            at->blocking_step = 0;
        }
    }
    return out->count > before;
}

bool fc_han_step(const fc_call *call, const fc_han_stage *stages, int rank, int64_t step,
                 fc_step *out)
{
    int64_t segments = fc_segments(call, fc_everything(call));
    g_autoptr(GArray) pieces = out->pieces ? g_array_new(FALSE, FALSE, sizeof(fc_piece)) : NULL;
    pipeline self = {.call = call,
                     .stages = stages,
                     .phases = call->method->algorithm->phases,
                     .rank = rank,
                     .segments = segments,
                     .rounds = segments + FC_MOST_PHASES,
                     .step_bound =
                         fc_libnbc_step_bound(fc_segment(call, fc_everything(call), 0).bytes),
                     .part = {.pieces = pieces}};
    progress at = decode(&self, step);
    bool has_step = false;
    while (!has_step && at.round < self.rounds) {
        has_step = advance_nonblocking(&self, &at, out);
        has_step |= advance_blocking(&self, &at, out);
        if (!has_step)
            at = (progress){.round = at.round + 1};
    }
    g_free(self.part.messages);
    if (has_step)
        out->next = encode(&self, at);
    return has_step;
}
