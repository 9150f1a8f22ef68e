/* Estimates a transformer's times from the arithmetic and the memory traffic of Megatron's kernels.
 * docs/transformers.md has the formulas. */
#include "models/workload/training/transformer.h"

/* How often a forward pass reads or writes each value of the residual stream: 2 for a norm, and 3.5
 * for bias, dropout and the residual sum. A dropout's mask counts as half a value. */
static const double RESIDUAL_ACCESSES = 5.5;

/* The same for an attention score: 1 for each of the two products, 2 for softmax, 2.5 for dropout.
 */
static const double SCORE_ACCESSES = 6.5;

/* The loss makes five accesses to each logit, in fp32. */
static const double LOGIT_BYTES = 20;

/* Adam reads and writes an fp32 weight and two moments, reads a gradient and writes a 16-bit
 * weight. */
static const double UPDATE_BYTES = 30;

enum { BACKWARD_WORK = 2, ACCUMULATION_ACCESSES = 3 };
static const int KERNELS[FC_PART_COUNT] = {[FC_EMBEDDING] = 4, [FC_LAYER] = 18, [FC_HEAD] = 10};

typedef struct {
    double flops, bytes;
} work;

/* The work of one rank of a tensor group in the forward pass of one micro-batch. */
typedef struct {
    work embedding, projections, scores, mlp, head;
} forward_work;

static forward_work work_of(const fc_training *job, int tensor)
{
    const fc_shape *shape = &job->model.shape;
    const fc_parallelism *layout = &job->parallelism;
    double sequence = job->model.sequence, tokens = sequence * layout->micro_batch,
           share = tokens / tensor, hidden = shape->hidden;
    double residual = (layout->sequence_parallel ? share : tokens) * hidden * job->value_bytes *
                      RESIDUAL_ACCESSES;
    return (forward_work){
        {0, residual},
        {2 * share * fc_shape_attention_weights(shape), residual},
        {4 * share * sequence * hidden,
         layout->flash_attention
             ? 0
             : share * sequence * shape->heads * job->value_bytes * SCORE_ACCESSES},
        {2 * share * shape->top_k * fc_shape_mlp_weights(shape),
         residual + share * shape->top_k * shape->ffn * job->value_bytes * (2 + shape->gated)},
        {2 * share * hidden * shape->vocabulary, share * shape->vocabulary * LOGIT_BYTES}};
}

static double seconds_of(const fc_training *job, work kernel)
{
    return fc_training_kernel_s(job, kernel.flops, kernel.bytes);
}

/* Stretches a part's forward pass to the time that the host needs to launch its kernels. Then adds
 * the backward pass, with the accumulation of the gradients. */
static void finish_part(const fc_training *job, fc_part_kind kind, fc_part_costs *part)
{
    double work_s = part->forward_s[0] + part->forward_s[1],
           launches_s = KERNELS[kind] * job->device.launch_s;
    for (int i = 0; i < part->blocks; i++) {
        part->forward_s[i] += MAX(launches_s - work_s, 0) / part->blocks;
        part->backward_s[i] += BACKWARD_WORK * part->forward_s[i];
    }
    part->backward_s[0] +=
        seconds_of(job, (work){0, (part->parameters + part->expert_parameters) *
                                      job->gradient_bytes * ACCUMULATION_ACCESSES});
}

/* A tied head shares the embedding's weights, and needs its own copy only in a pipeline. */
static fc_transformer_costs estimate(const fc_training *job, int tensor, int expert, int pipeline)
{
    const fc_shape *shape = &job->model.shape;
    forward_work forward = work_of(job, tensor);
    double table = (double)shape->vocabulary * shape->hidden / tensor,
           scores_s = seconds_of(job, forward.scores);
    fc_transformer_costs costs = {
        {[FC_EMBEDDING] = {1, {seconds_of(job, forward.embedding)}, {0}, table, 0},
         [FC_LAYER] = {2,
                       {seconds_of(job, forward.projections) + scores_s,
                        seconds_of(job, forward.mlp)},
                       {job->parallelism.recompute == FC_RECOMPUTE_SELECTIVE ? scores_s : 0},
                       fc_shape_shared_parameters(shape) / tensor,
                       fc_shape_expert_parameters(shape) / tensor / expert},
         [FC_HEAD] = {1,
                      {seconds_of(job, forward.head)},
                      {0},
                      shape->tied && pipeline == 1 ? 0 : table,
                      0}},
        seconds_of(job, (work){0, UPDATE_BYTES})};
    for (int kind = 0; kind < FC_PART_COUNT; kind++)
        finish_part(job, kind, &costs.parts[kind]);
    return costs;
}

/* The step of one rank that trains every layer on the whole batch. It holds 1/`expert` of the
 * experts, and updates `parameters` weights. */
static double estimate_layers_s(const fc_training *job, int expert, double parameters)
{
    fc_transformer_costs costs = estimate(job, 1, expert, 1);
    const fc_shape *shape = &job->model.shape;
    double pass_s = 0;
    for (int kind = shape->vocabulary ? 0 : FC_LAYER;
         kind < (shape->vocabulary ? FC_PART_COUNT : FC_HEAD); kind++) {
        const fc_part_costs *part = &costs.parts[kind];
        int forwards = 1 + (kind == FC_LAYER && job->parallelism.recompute == FC_RECOMPUTE_FULL);
        for (int i = 0; i < part->blocks; i++)
            pass_s += (kind == FC_LAYER ? shape->layers : 1) *
                      (forwards * part->forward_s[i] + part->backward_s[i]);
    }
    return job->parallelism.micro_batches * pass_s + parameters * costs.update_s_per_parameter;
}

static double scale_of(const fc_training *job)
{
    return fc_training_scale(job, estimate_layers_s(job, 1, job->model.parameters));
}

fc_transformer_costs fc_transformer_costs_of(const fc_training *job)
{
    const fc_parallelism *layout = &job->parallelism;
    fc_transformer_costs costs = estimate(job, layout->tensor, layout->expert, layout->pipeline);
    double scale = scale_of(job);
    costs.update_s_per_parameter *= scale;
    for (fc_part_costs *part = costs.parts; part < costs.parts + FC_PART_COUNT; part++)
        for (int i = 0; i < part->blocks; i++) {
            part->forward_s[i] *= scale;
            part->backward_s[i] *= scale;
        }
    return costs;
}

double fc_sharded_parameters(const fc_parallelism *layout, fc_part_costs held)
{
    return (held.parameters + held.expert_parameters * layout->expert) / layout->data;
}

double fc_owned_parameters(const fc_training *job, fc_part_costs held)
{
    return job->parallelism.zero ? fc_sharded_parameters(&job->parallelism, held)
                                 : held.parameters + held.expert_parameters;
}

double fc_transformer_alone_s(const fc_training *job)
{
    const fc_shape *shape = &job->model.shape;
    int expert = job->parallelism.expert;
    double experts = shape->layers * fc_shape_expert_parameters(shape);
    fc_part_costs held = {.parameters = job->model.parameters - experts,
                          .expert_parameters = experts / expert};
    return estimate_layers_s(job, expert, fc_owned_parameters(job, held)) * scale_of(job) *
           job->replicas / job->workers;
}

double fc_transformer_flops(const fc_training *job)
{
    forward_work forward = work_of(job, 1);
    double pass = job->model.shape.layers *
                      (forward.projections.flops + forward.scores.flops + forward.mlp.flops) +
                  forward.head.flops;
    return (1 + BACKWARD_WORK) * pass * job->parallelism.micro_batches * job->replicas;
}
