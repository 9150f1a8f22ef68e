/* A transformer's step, as Megatron-LM and ZeRO run it. The ranks of a stage share their tracks. A
 * stage runs its passes in the order of the schedule, and waits for its own sends. */
#include "models/workload/training/job/step.h"
#include "models/workload/training/transformer/builder.h"

enum { BESIDE_TRACK = FC_WEIGHT_TRACK, HOST_TRACK = FC_FIRST_FREE_TRACK };

/* Receives a pass's input or sends its output, unless the model ends there. The tag encodes the
 * receiver's chunk, the copy of the model and the direction. Each rank of a tensor group sends only
 * its part of the activations. */
static void pass_activations(const fc_step_builder *self, fc_track_task_kind kind,
                             const fc_pass *pass)
{
    const fc_parallelism *layout = self->layout;
    bool sends = kind == FC_TRACK_SEND, is_forward = pass->kind == FC_FORWARD,
         is_reversed = fc_chunk_is_reversed(layout, pass->chunk);
    int stages = layout->pipeline, own = fc_chunk_number(layout, self->stage, pass->chunk),
        other = own + (sends == is_forward ? 1 : -1),
        peer = is_reversed ? stages - 1 - other : other % stages;
    if (pass->kind == FC_WEIGHT_GRADIENTS || other < 0 || other >= stages * layout->interleave)
        return;
    double bytes = fc_activation_bytes(self->job);
    fc_track_pause(self->main, sends ? self->launch_s : 0, FC_COMMUNICATING);
    fc_track_add(self->main,
                 (fc_track_task){.kind = kind,
                                 .bytes = (uint64_t)ceil(bytes / layout->tensor),
                                 .peer = (peer - self->stage) * fc_pipeline_stride(layout),
                                 .relative = true,
                                 .tag = 4 * (sends ? other : own) + 2 * is_reversed + !is_forward,
                                 .activity = sends ? FC_COMMUNICATING : FC_IN_BUBBLE,
                                 .thread = 1});
    if (!sends && !layout->sequence_parallel)
        fc_call_if_any(self->main, fc_builder_site(self, self->groupings[FC_TENSOR_GROUP],
                                                   "allgather", bytes, NULL));
}

/* The two copies of a chunk under DualPipe finish in opposite orders, so they wait for the end. */
static bool sums_during_passes(const fc_step_builder *self)
{
    return self->layout->zero >= 2 ||
           (self->job->overlap && !self->layout->schedule->runs_both_ways);
}

/* Marks the bounds of the rounds that are timed, after so many backward passes of the stage. */
static void mark_round(const fc_step_builder *self, int backward_passes)
{
    int each = self->layout->pipeline * self->layout->interleave,
        timed = backward_passes / each - self->rounds.warm_up;
    if (self->rounds.repeat.left_out > 0 && backward_passes % each == 0 && timed >= 0 &&
        timed <= self->rounds.repeat.measured)
        fc_track_add(self->main, (fc_track_task){.kind = FC_TRACK_MARK});
}

static void run_passes(const fc_step_builder *self)
{
    const fc_parallelism *layout = self->layout;
    g_autoptr(GArray) passes = fc_stage_passes(layout, self->stage);
    g_autofree int *completed = g_new0(int, fc_stage_chunks(layout)); /* micro-batches, by chunk */
    int backward_passes = 0;
    for (guint next = 0; next < passes->len;) {
        const fc_pass *first = &g_array_index(passes, fc_pass, next);
        int count = 1 + first->is_paired;
        fc_chunk_pass runs[2];
        for (int i = 0; i < count; i++) {
            const fc_pass *pass = first + i;
            bool completes = pass->kind == FC_BACKWARD || pass->kind == FC_WEIGHT_GRADIENTS;
            completed[pass->chunk] += completes;
            runs[i] = (fc_chunk_pass){
                &self->chunks[fc_chunk_number(layout, self->stage, pass->chunk)], pass->kind,
                completes && sums_during_passes(self) &&
                    (layout->zero >= 2 || completed[pass->chunk] == layout->micro_batches)};
            pass_activations(self, FC_TRACK_RECV, pass);
        }
        fc_builder_run(self, runs, count);
        for (int i = 0; i < count; i++)
            pass_activations(self, FC_TRACK_SEND, first + i);
        if (first[count - 1].kind == FC_BACKWARD || first[count - 1].kind == FC_INPUT_GRADIENTS)
            mark_round(self, ++backward_passes);
        next += count;
    }
}

static void update(const fc_step_builder *self)
{
    const fc_training *job = self->job;
    fc_held held = fc_stage_held(self->layout, &self->costs, self->chunks, self->stage);
    if (!sums_during_passes(self))
        fc_builder_sum_gradients(self, held);
    fc_track_await(self->main, self->gradients, FC_COMMUNICATING);
    if (self->ends && (self->stage == 0 || self->stage == self->layout->pipeline - 1)) {
        fc_track_call(self->main,
                      fc_routine_site(self->routine, (fc_site_request){.grouping = self->ends}),
                      FC_IN_BUBBLE);
        double bytes = self->costs.parts[FC_EMBEDDING].held.common * job->gradient_bytes;
        fc_call_if_any(self->main, fc_builder_site(self, self->ends, "allreduce", bytes, NULL));
    }
    fc_track_compute(self->main,
                     fc_owned_parameters(self->layout, held) * self->costs.update_s_per_parameter,
                     FC_COMPUTING);
    if (self->layout->zero == 1 || self->layout->zero == 2)
        fc_builder_call_replicas(self, self->main, "allgather", held, job->value_bytes);
}

static void build_stage(fc_step_builder *self)
{
    const fc_training *job = self->job;
    fc_routine *routine = self->routine;
    self->main = fc_routine_track(routine, FC_MAIN_TRACK);
    self->gradients = job->overlap ? fc_routine_track(routine, FC_GRADIENT_TRACK) : self->main;
    self->beside = fc_routine_track(routine, BESIDE_TRACK);
    self->routing = fc_routine_track(routine, FC_ROUTING_TRACK);
    self->host = fc_routine_track(routine, HOST_TRACK);
    fc_training_begin(job, self->main);
    run_passes(self);
    update(self);
    fc_training_end(job, self->main);
    fc_track *tracks[] = {self->main, job->overlap ? self->gradients : NULL, self->beside,
                          self->routing, self->host};
    for (size_t i = 0; i < G_N_ELEMENTS(tracks); i++)
        for (int index = 0; index < fc_stage_ranks(self->layout); index++)
            if (tracks[i] && (i == 0 || tracks[i]->tasks->len))
                fc_routine_give(routine, fc_worker_of(self->layout, self->stage, index), tracks[i]);
}

/* Under DualPipe, a stage and its mirror image hold the same parameters. */
static const fc_grouping *form_groups(const fc_step_builder *self, fc_group_kind kind)
{
    const fc_parallelism *layout = self->layout;
    fc_axis axis = fc_axis_of(layout, kind);
    int ranks = fc_stage_ranks(layout);
    bool is_mirrored = layout->schedule->runs_both_ways &&
                       (kind == FC_REPLICA_GROUP || kind == FC_EXPERT_REPLICA_GROUP);
    g_autofree int *colours = g_new(int, self->job->workers);
    for (int stage = 0; stage < layout->pipeline; stage++) {
        int first =
            (is_mirrored ? MIN(stage, layout->pipeline - 1 - stage) : stage) * (ranks / axis.size);
        for (int i = 0; i < ranks; i++)
            colours[fc_worker_of(layout, stage, i)] =
                first + i / (axis.size * axis.stride) * axis.stride + i % axis.stride;
    }
    return fc_routine_split(self->routine, colours);
}

/* The first and last stages each hold a tied embedding, and sum its gradients. */
static const fc_grouping *pair_ends(const fc_step_builder *self)
{
    const fc_parallelism *layout = self->layout;
    g_autofree int *colours = g_new(int, self->job->workers);
    for (int stage = 0; stage < layout->pipeline; stage++)
        for (int i = 0; i < fc_stage_ranks(layout); i++)
            colours[fc_worker_of(layout, stage, i)] =
                stage == 0 || stage == layout->pipeline - 1 ? i : -1;
    return fc_routine_split(self->routine, colours);
}

/* Replicas that divide the experts among them count as one. */
static int *number_replicas(const fc_step_builder *self)
{
    const fc_parallelism *layout = self->layout;
    int dense = layout->tensor * layout->context, width = dense;
    while (self->job->model.shape.experts && width % (layout->expert_tensor * layout->expert))
        width += dense;
    int *replica_of = g_new(int, self->job->workers);
    for (int stage = 0; stage < layout->pipeline; stage++)
        for (int i = 0; i < fc_stage_ranks(layout); i++)
            replica_of[fc_worker_of(layout, stage, i)] = i / width;
    return replica_of;
}

/* Under NCCL, the messages between stages have the costs of its point-to-point channels. */
static void adopt_library(fc_step_builder *self)
{
    fc_routine *routine = self->routine;
    const fc_environment *environment = routine->environment;
    fc_location pair[] = {fc_routine_location(routine, 0),
                          fc_routine_location(routine, fc_pipeline_stride(self->layout))};
    g_auto(fc_diagnostics) quiet = {0};
    fc_call_request request = {
        .collective = FC_SENDRECV,
        .bytes = (uint64_t)ceil(fc_activation_bytes(self->job) / self->layout->tensor)};
    g_autoptr(fc_plan) plan =
        fc_plan_new(&quiet, &request, environment->platform, pair, NULL, 2, environment->seed);
    if (!plan || !plan->profiles.network.link)
        return;

    routine->profiles = (fc_connection_profiles){
        fc_profile_without_handshake(plan->profiles.network, (fc_stack_costs){0}),
        fc_profile_without_handshake(plan->profiles.internal, (fc_stack_costs){0})};
    routine->relayed = plan->method.relayed;
    self->launch_s = plan->launch_s;
}

static void lay_out_part(fc_step_builder *self, fc_part_kind part, fc_pass_kind kind)
{
    fc_part_pass *pass = &self->part_passes[part][kind];
    fc_part_pass_fill(pass, self->job, &self->costs, part, kind);
    for (int interval = 0; interval < pass->count; interval++)
        for (int i = 0; i < 2; i++) {
            fc_group_call call = pass->intervals[interval].calls[i];
            self->sites[part][kind][interval][i] = fc_builder_site(
                self, self->groupings[call.group], call.collective, call.bytes, NULL);
        }
}

void fc_pipeline_build(const fc_training *job, fc_routine *routine)
{
    fc_rounds rounds = fc_rounds_of(job);
    fc_parallelism shortened = job->parallelism, *layout = &shortened;
    shortened.micro_batches = rounds.micro_batches;
    if (rounds.repeat.left_out > 0)
        g_array_append_val(routine->repeats, rounds.repeat);
    const fc_shape *shape = &job->model.shape;
    g_autofree fc_chunk *chunks = fc_chunks_of(job);
    g_autofree fc_step_builder *self = g_new0(fc_step_builder, 1);
    self->job = job;
    self->layout = layout;
    self->rounds = rounds;
    self->routine = routine;
    self->costs = fc_transformer_costs_of(job);
    self->chunks = chunks;
    routine->replica_of = number_replicas(self);
    for (int kind = 0; kind < FC_GROUP_KIND_COUNT; kind++)
        self->groupings[kind] =
            kind < FC_EXPERT_TENSOR_GROUP || shape->experts ? form_groups(self, kind) : NULL;
    for (int part = 0; part < FC_PART_COUNT; part++)
        for (int kind = 0; kind < FC_PASS_KIND_COUNT; kind++)
            if (part != FC_EXPERT_LAYER || shape->experts)
                lay_out_part(self, part, kind);
    if (layout->pipeline > 1) {
        if (shape->tied && shape->vocabulary && !layout->schedule->runs_both_ways)
            self->ends = pair_ends(self);
        routine->idle = FC_IN_BUBBLE;
        adopt_library(self);
    }
    for (; self->stage < layout->pipeline; self->stage++)
        build_stage(self);
}
