/* Writes one point of a study as a GOAL schedule, by telling its program that each operation has
 * finished and noting what that releases. */
#include "sim/study/goal_export.h"

#include <inttypes.h>

#include "base/limits.h"
#include "sim/run/build.h"

/* A message has two such lines, which leaves room for the error of the estimate. */
enum { LEAST_LINE_BYTES = sizeof "l0: send 0b to 0 tag 0" };

/* The operations that one lane issued together. */
typedef struct {
    uint32_t token;
    guint first, end;
} batch;

typedef struct {
    fc_program *program;
    GString *out;
    fc_ops ops;       /* of the present rank; each one's label is its position */
    GArray *batches;  /* the batch of each */
    GHashTable *tags; /* by the context and number of a call */
    double owed_ns;   /* GOAL has whole nanoseconds, so what is rounded off goes to the next */
} exporter;

/* GOAL has no communicators, so each call gets a tag of its own, counted from 0. */
static int tag_of(const exporter *self, const fc_op *op)
{
    void *call = GUINT_TO_POINTER((guint)op->context << 16 | op->tag >> FC_ALGORITHM_TAG_BITS);
    if (!g_hash_table_contains(self->tags, call))
        g_hash_table_insert(self->tags, call, GUINT_TO_POINTER(g_hash_table_size(self->tags)));
    return GPOINTER_TO_INT(g_hash_table_lookup(self->tags, call));
}

static void write_operation(exporter *self, const fc_op *op, guint label)
{
    g_string_append_printf(self->out, "l%u: ", label);
    if (op->kind == FC_OP_SEND || op->kind == FC_OP_RECV) {
        g_string_append_printf(self->out, "%s %" PRIu64 "b %s %d tag %d\n",
                               op->kind == FC_OP_SEND ? "send" : "recv", op->bytes,
                               op->kind == FC_OP_SEND ? "to" : "from", op->peer, tag_of(self, op));
        return;
    }
    self->owed_ns += 1e9 * op->seconds;
    double whole_ns = MAX(round(self->owed_ns), 0);
    self->owed_ns -= whole_ns;
    g_string_append_printf(self->out, "calc %.0f\n", whole_ns);
}

/* Writes the operations that are new, each after all those of `before`. */
static void write_new(exporter *self, batch before)
{
    for (guint first = self->batches->len; first < (guint)self->ops.count;
         first = self->batches->len) {
        batch own = {self->ops.items[first].token, first, first};
        while (own.end < (guint)self->ops.count && self->ops.items[own.end].token == own.token)
            own.end++;
        for (guint i = own.first; i < own.end && self->out->len <= FC_MAX_TEXT_BYTES; i++) {
            write_operation(self, &self->ops.items[i], i);
            for (guint j = before.first; j < before.end; j++)
                g_string_append_printf(self->out, "l%u requires l%u\n", i, j);
        }
        for (guint i = own.first; i < own.end; i++)
            g_array_append_val(self->batches, own);
    }
}

static void write_rank(exporter *self, int rank)
{
    g_string_append_printf(self->out, "\nrank %d {\n", rank);
    self->owed_ns = self->ops.count = 0;
    g_array_set_size(self->batches, 0);
    self->program->start(self->program, rank, &self->ops);
    write_new(self, (batch){0});
    for (int i = 0; i < self->ops.count && self->out->len <= FC_MAX_TEXT_BYTES; i++) {
        fc_op op = self->ops.items[i];
        self->program->finished(self->program, &op, 0, &self->ops);
        write_new(self, g_array_index(self->batches, batch, i));
    }
    g_string_append(self->out, "}\n");
}

GString *fc_goal_export(fc_diagnostics *diagnostics, const fc_point *point)
{
    g_autoptr(fc_platform) platform = fc_platform_read(diagnostics, point->platform);
    g_autoptr(fc_placement) placement = NULL;
    g_autoptr(fc_program) program =
        platform && point->kind->runs_in_steps
            ? fc_run_build(diagnostics, platform, point->scenario, NULL, &placement)
            : NULL;
    if (!program)
        fc_fail(diagnostics, FC_NOWHERE,
                "only collectives can be written as GOAL, and this workload is of kind %s",
                point->kind->name);
    else if (program->profiles)
        fc_fail(diagnostics, FC_NOWHERE,
                "GOAL cannot express NCCL's protocols, channels and buffers; name an MPI "
                "algorithm, or give --library mpi");
    else if (program->switches)
        fc_fail(diagnostics, FC_NOWHERE,
                "GOAL cannot express reduction in a switch; name another algorithm");
    if (!program || !fc_is_ok(diagnostics))
        return NULL;
    g_autoptr(GArray) batches = g_array_new(FALSE, FALSE, sizeof(batch));
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GHashTable) tags = g_hash_table_new(NULL, NULL);
    exporter self = {program, out, {0}, batches, tags, 0};
    g_string_printf(out, "num_ranks %d\n", program->ranks);
    bool fits = program->estimate(program, (fc_shortcuts){0}).simulated * LEAST_LINE_BYTES <=
                FC_MAX_TEXT_BYTES;
    for (int rank = 0; rank < program->ranks && fits; rank++) {
        write_rank(&self, rank);
        fits = out->len <= FC_MAX_TEXT_BYTES;
    }
    g_free(self.ops.items);
    if (fits)
        return g_steal_pointer(&out);
    fc_fail(diagnostics, FC_NOWHERE,
            "the schedule is above the limit of %s; use fewer ranks or larger segments",
            fc_format_size(FC_MAX_TEXT_BYTES).text);
    return NULL;
}
