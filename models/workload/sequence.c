/* Runs programs one after another. An operation's context has its part's number in the upper byte,
 * which also keeps the parts' messages apart. */
#include "models/workload/sequence.h"

enum { PART_SHIFT = 8, OWN_CONTEXT = (1 << PART_SHIFT) - 1 };

typedef struct {
    fc_ticks latest; /* the end of its operations so far */
    int unfinished;
} rank_state;

struct fc_sequence {
    fc_program program;
    GPtrArray *parts;
    const fc_seat *seats;
    rank_state *ranks;
    fc_ticks *ends;       /* rank by rank */
    uint64_t messages;    /* of the last part */
    double network_bytes; /* the same */
};

static int node_of(const fc_sequence *self, int endpoint)
{
    int ranks = self->program.ranks;
    return endpoint < ranks ? self->seats[endpoint].node
                            : self->program.switch_nodes[endpoint - ranks];
}

/* Marks the operations from `first` on as those of a part. */
static void adopt(fc_sequence *self, int part, fc_ops *ready, int first)
{
    for (fc_op *op = ready->items + first; first < ready->count; first++, op++) {
        op->context |= part << PART_SHIFT;
        self->ranks[op->rank].unfinished++;
        if (op->kind != FC_OP_SEND || part + 1 < fc_sequence_length(self))
            continue;
        self->messages++;
        if (node_of(self, op->rank) != node_of(self, op->peer))
            self->network_bytes += (double)op->bytes;
    }
}

static void start_part(fc_sequence *self, int part, int rank, fc_ops *ready)
{
    fc_program *inner = self->parts->pdata[part];
    int first = ready->count;
    inner->tolerance = self->program.tolerance;
    inner->may_skip = self->program.may_skip;
    if (rank < fc_program_endpoints(inner))
        inner->start(inner, rank, ready);
    for (int i = first; i < ready->count; i++)
        ready->items[i].ready = self->ranks[rank].latest;
    if (ready->count > first)
        adopt(self, part, ready, first);
}

/* Takes a rank that has finished a part through the following ones, up to one with work for it. */
static void move_on(fc_sequence *self, int part, int rank, fc_ops *ready)
{
    int length = fc_sequence_length(self);
    for (; part < length && self->ranks[rank].unfinished == 0; part++) {
        self->ends[(size_t)rank * length + part] =
            self->ranks[rank].latest + self->program.skipped.time;
        if (part + 1 < length)
            start_part(self, part + 1, rank, ready);
    }
}

/* A switch only answers, so it serves all the parts from the start. */
static void start(fc_program *program, int rank, fc_ops *ready)
{
    fc_sequence *self = (fc_sequence *)program;
    bool is_switch = rank >= program->ranks;
    for (int part = 0; part < (is_switch ? fc_sequence_length(self) : 1); part++)
        start_part(self, part, rank, ready);
    if (!is_switch)
        move_on(self, 0, rank, ready);
}

static fc_program *part_of(const fc_sequence *self, const fc_op *op, fc_op *own)
{
    *own = *op;
    own->context &= OWN_CONTEXT;
    return self->parts->pdata[op->context >> PART_SHIFT];
}

static void pass_on(fc_sequence *self, const fc_op *op, bool has_ended, fc_ticks time,
                    fc_ops *ready)
{
    fc_op own;
    fc_program *inner = part_of(self, op, &own);
    int first = ready->count;
    fc_ticks skipped = inner->skipped.time;
    (has_ended ? inner->finished : inner->started)(inner, &own, time, ready);
    self->program.skipped.time += inner->skipped.time - skipped;
    if (ready->count > first)
        adopt(self, op->context >> PART_SHIFT, ready, first);
}

static void started(fc_program *program, const fc_op *op, fc_ticks time, fc_ops *ready)
{
    pass_on((fc_sequence *)program, op, false, time, ready);
}

static void finished(fc_program *program, const fc_op *op, fc_ticks time, fc_ops *ready)
{
    fc_sequence *self = (fc_sequence *)program;
    rank_state *state = &self->ranks[op->rank];
    state->latest = MAX(state->latest, time);
    state->unfinished--;
    pass_on(self, op, true, time, ready);
    if (op->rank < program->ranks)
        move_on(self, op->context >> PART_SHIFT, op->rank, ready);
}

static char *locate(const fc_program *program, const fc_op *op)
{
    fc_op own;
    const fc_program *inner = part_of((const fc_sequence *)program, op, &own);
    return inner->locate(inner, &own);
}

static double progress(const fc_program *program)
{
    const GPtrArray *parts = ((const fc_sequence *)program)->parts;
    double sum = 0;
    for (guint i = 0; i < parts->len; i++)
        sum += ((const fc_program *)parts->pdata[i])->progress(parts->pdata[i]);
    return sum / parts->len;
}

static void free_sequence(fc_program *program)
{
    fc_sequence *self = (fc_sequence *)program;
    g_ptr_array_unref(self->parts);
    g_free(self->ranks);
    g_free(self->ends);
    g_free(self);
}

static void free_part(void *part)
{
    if (part)
        fc_program_free(part);
}

GPtrArray *fc_parts_new(void)
{
    return g_ptr_array_new_with_free_func(free_part);
}

fc_program *fc_sequence_new(GPtrArray *parts, const fc_placement *placement)
{
    const fc_program *last = parts->pdata[parts->len - 1];
    fc_sequence *self = g_new(fc_sequence, 1);
    *self = (fc_sequence){.program = {.ranks = last->ranks,
                                      .switches = last->switches,
                                      .switch_nodes = last->switch_nodes,
                                      .styles = last->styles,
                                      .cpus = last->cpus,
                                      .nics = last->nics,
                                      .any_source = last->any_source,
                                      .start = start,
                                      .started = started,
                                      .finished = finished,
                                      .locate = locate,
                                      .progress = progress,
                                      .free = free_sequence},
                          .parts = parts,
                          .seats = placement->seats,
                          .ranks = g_new0(rank_state, fc_program_endpoints(last)),
                          .ends = g_new0(fc_ticks, (size_t)last->ranks * parts->len)};
    return &self->program;
}

const fc_sequence *fc_sequence_of(const fc_program *program)
{
    return program->start == start ? (const fc_sequence *)program : NULL;
}

int fc_sequence_length(const fc_sequence *self)
{
    return (int)self->parts->len;
}

fc_ticks fc_sequence_end(const fc_sequence *self, int rank, int part)
{
    return self->ends[(size_t)rank * self->parts->len + part];
}

void fc_sequence_count_last(const fc_sequence *self, json_t *result)
{
    const fc_program *last = self->parts->pdata[self->parts->len - 1];
    json_object_update_new(
        result, json_pack("{sIsIso}", "messages",
                          (json_int_t)self->messages + (json_int_t)last->skipped.messages,
                          "skipped_messages", (json_int_t)last->skipped.messages, "network_bytes",
                          fc_json_count(self->network_bytes + last->skipped.network_bytes)));
}
