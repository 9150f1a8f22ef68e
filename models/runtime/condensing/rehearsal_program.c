/* The program of a rehearsal: each rank pauses until its own start, and then makes one call. */
#include "models/runtime/condensing/series.h"

typedef struct {
    fc_program program;
    fc_calls *calls;
    fc_call_entry entry;
    const fc_ticks *starts;
    int pausing;
} rehearsal;

static void start(fc_program *program, int rank, fc_ops *ready)
{
    rehearsal *self = (rehearsal *)program;
    if (rank >= program->ranks)
        return;
    self->pausing++;
    fc_ops_add(
        ready,
        (fc_op){.kind = FC_OP_PAUSE, .seconds = fc_to_seconds(self->starts[rank]), .rank = rank});
}

static void finished(fc_program *program, const fc_op *op, fc_ticks time, fc_ops *ready)
{
    rehearsal *self = (rehearsal *)program;
    if (fc_is_of_call(op)) {
        fc_calls_finished(self->calls, op, time, ready);
        return;
    }
    self->pausing--;
    self->entry.position = op->rank;
    fc_calls_enter(self->calls, &self->entry, time, ready);
}

static void left(fc_program *program G_GNUC_UNUSED, int rank G_GNUC_UNUSED,
                 uint32_t token G_GNUC_UNUSED, fc_ticks time G_GNUC_UNUSED,
                 fc_ops *ready G_GNUC_UNUSED)
{
}

static bool is_only_in_calls(const fc_program *program)
{
    return ((const rehearsal *)program)->pausing == 0;
}

static void fold(fc_program *program, struct fc_fabric *fabric)
{
    const rehearsal *self = (const rehearsal *)program;
    fc_calls_fold(self->calls, self->entry.prepared, self->starts, fabric);
}

static char *locate(const fc_program *program G_GNUC_UNUSED, const fc_op *op G_GNUC_UNUSED)
{
    return g_strdup("the rehearsal of a call");
}

static double progress(const fc_program *program)
{
    return fc_calls_progress(((const rehearsal *)program)->calls);
}

/* The only wait that is not marked as overhead is the pause before the call. */
static fc_causes apportion(const fc_program *program G_GNUC_UNUSED, const fc_op *op G_GNUC_UNUSED)
{
    return fc_causes_only(FC_CAUSE_UNTIMED);
}

static void free_rehearsal(fc_program *program)
{
    rehearsal *self = (rehearsal *)program;
    fc_calls_free(self->calls);
    fc_communicator_free(self->entry.communicator);
    g_free(self);
}

fc_program *fc_rehearsal_program(fc_diagnostics *diagnostics, fc_plan *plan,
                                 const fc_location *locations, const fc_ticks *starts)
{
    rehearsal *self = g_new(rehearsal, 1);
    *self = (rehearsal){.program = {.ranks = plan->call.ranks,
                                    .nics = 1,
                                    .needs_ordered_completions = true,
                                    .fold = fold,
                                    .start = start,
                                    .finished = finished,
                                    .locate = locate,
                                    .progress = progress,
                                    .apportion = apportion,
                                    .free = free_rehearsal},
                        .entry.communicator = fc_communicator_new(plan->call.ranks, NULL, 0),
                        .starts = starts};
    self->calls =
        fc_calls_new(diagnostics, (fc_calls_client){.program = &self->program,
                                                    .platform = plan->platform,
                                                    .locations = locations,
                                                    .left = left,
                                                    .is_only_in_calls = is_only_in_calls});
    self->entry.prepared =
        fc_calls_prepare_plan(self->calls, self->entry.communicator, FC_DEFAULT_STREAM, plan);
    fc_calls_seal(self->calls, 0);
    return &self->program;
}
