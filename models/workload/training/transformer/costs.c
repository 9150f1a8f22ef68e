/* Estimates a transformer's times from the arithmetic and the memory traffic of Megatron's kernels.
 * docs/transformers.md has the formulas. */
#include "models/workload/training/transformer/costs.h"

#include "models/workload/training/layout/schedule.h"

/* How often a forward pass reads or writes each value of the residual stream: 2 for a norm, and 3.5
 * for bias, dropout and the residual sum. A dropout's mask counts as half a value. */
static const double RESIDUAL_ACCESSES = 5.5;

/* The same for an attention score: 1 for each of the two products, 2 for softmax, 2.5 for dropout.
 */
static const double SCORE_ACCESSES = 6.5;

/* A token is copied for each of its experts, and each result is copied back. */
static const double ROUTING_ACCESSES = 4;

/* The input of an fp8 product is read in 16 bits, and written in 8 both as it is and transposed. */
static const double CAST_BYTES = 4;

/* The loss makes five accesses to each logit, in fp32. A fused kernel makes two, in 16 bits. */
static const double LOGIT_BYTES = 20, FUSED_LOGIT_BYTES = 4;

/* Adam reads and writes an fp32 weight and two moments, reads a gradient and writes a 16-bit
 * weight. */
static const double UPDATE_BYTES = 30;

/* FlashAttention computes the scores again in its backward pass: five products for the forward
 * pass's two. Its papers measure about three quarters of the rate of a large matrix product. */
static const double FLASH_BACKWARD_WORK = 2.5, FLASH_RATE = 0.75;

enum { BACKWARD_WORK = 2, ACCUMULATION_ACCESSES = 3 };

/* Attention and the MLP each have a norm and two matrices. */
enum { LAYER_TENSORS = 6 };

/* Of a forward pass. A router, with its losses and its sorting, more than doubles a layer's. */
static const int KERNELS[FC_PART_COUNT] = {
    [FC_EMBEDDING] = 4, [FC_DENSE_LAYER] = 18, [FC_EXPERT_LAYER] = 45, [FC_HEAD] = 10};

/* The work of one rank in a block's forward pass of one micro-batch. */
typedef struct {
    double flops, bytes;
} work;

static work scores_work(const fc_training *job, const fc_parallelism *layout, double attended)
{
    const fc_shape *shape = &job->model.shape;
    double scores = fc_micro_batch_tokens(job, layout) * attended * shape->heads / layout->tensor;
    return (work){2 * scores * (shape->head_dim + shape->value_dim),
                  layout->flash_attention ? 0 : scores * job->value_bytes * SCORE_ACCESSES};
}

/* Matrix products read their inputs and write their outputs, which makes narrow ones less
 * efficient. */
static double operand_bytes(const fc_training *job, double inputs, double outputs)
{
    return (inputs + outputs) * job->value_bytes + job->uses_fp8 * CAST_BYTES * inputs;
}

/* `tokens` pass through a share of the MLP's width. */
static work mlp_work(const fc_training *job, double tokens, double width)
{
    const fc_shape *shape = &job->model.shape;
    if (width == 0)
        return (work){0};
    double inputs = shape->hidden + width, outputs = (1 + shape->gated) * width + shape->hidden,
           activation = (2 + shape->gated) * width;
    return (work){2 * tokens * fc_shape_mlp_weights(shape, width),
                  tokens * (operand_bytes(job, inputs, outputs) + activation * job->value_bytes)};
}

/* An expert gets so few tokens that reading its weights takes time of its own. */
static work experts_work(const fc_training *job, const fc_parallelism *layout)
{
    const fc_shape *shape = &job->model.shape;
    double copies = fc_micro_batch_tokens(job, layout) / layout->tensor * layout->expert_tensor *
                    shape->top_k,
           weights = fc_shape_expert_parameters(shape) / layout->expert / layout->expert_tensor;
    work all = mlp_work(job, copies, (double)shape->ffn / layout->expert_tensor);
    all.bytes += copies * shape->hidden * job->value_bytes * ROUTING_ACCESSES +
                 weights * (job->uses_fp8 ? 1 : job->value_bytes);
    return all;
}

/* The work of each block. For the scores it is the model's own, without any that are masked. */
static void work_of(const fc_training *job, const fc_parallelism *layout, fc_part_kind kind,
                    work *blocks)
{
    const fc_shape *shape = &job->model.shape;
    double tokens = fc_micro_batch_tokens(job, layout), share = tokens / layout->tensor,
           whole = layout->sequence_parallel ? share : tokens,
           residual = whole * shape->hidden * job->value_bytes * RESIDUAL_ACCESSES;
    memset(blocks, 0, FC_BLOCK_COUNT * sizeof *blocks);
    if (!fc_part_is_layer(kind)) {
        *blocks = kind == FC_EMBEDDING
                      ? (work){0, residual}
                      : (work){2 * share * shape->hidden * shape->vocabulary,
                               share * shape->vocabulary *
                                   (layout->fused_loss ? FUSED_LOGIT_BYTES : LOGIT_BYTES)};
        return;
    }
    double heads = (double)shape->heads / layout->tensor,
           inputs = shape->hidden + heads * shape->value_dim,
           outputs =
               heads * shape->head_dim + fc_key_value_width(shape, layout->tensor) + shape->hidden;
    blocks[FC_PROJECTIONS] = (work){2 * share * fc_shape_attention_weights(shape),
                                    residual + tokens * operand_bytes(job, inputs, outputs)};
    blocks[FC_SCORES] =
        scores_work(job, layout, fc_shape_attended_tokens(shape, job->model.sequence));
    blocks[FC_MLP] = mlp_work(
        job, tokens, fc_shape_common_width(shape, kind == FC_EXPERT_LAYER) / layout->tensor);
    blocks[FC_MLP].bytes += residual;
    if (kind == FC_EXPERT_LAYER)
        blocks[FC_EXPERTS] = experts_work(job, layout);
}

/* The share of its time in 16 bits that a block's arithmetic takes. Only the layers' weights are
 * multiplied in fp8. */
static double fp8_share(const fc_training *job, fc_part_kind kind, fc_block_kind block)
{
    return job->uses_fp8 && fc_part_is_layer(kind) && block != FC_SCORES &&
                   job->device.fp8_flops > 0
               ? fc_training_peak_flops(job) / job->device.fp8_flops
               : 1;
}

static fc_block_costs scores_costs(const fc_training *job, const fc_parallelism *layout,
                                   work unmasked)
{
    bool is_flash = layout->flash_attention;
    work done = is_flash ? (work){unmasked.flops / FLASH_RATE, 0}
                         : scores_work(job, layout, job->model.sequence);
    double forward_s = fc_training_kernel_s(job, done.flops, done.bytes),
           passes = (is_flash ? FLASH_BACKWARD_WORK : BACKWARD_WORK) +
                    (layout->recompute == FC_RECOMPUTE_SELECTIVE);
    return (fc_block_costs){forward_s, passes * forward_s, 0};
}

/* A tied head shares the embedding's weights, and needs its own copy only in a pipeline. */
static fc_held held_of(const fc_shape *shape, const fc_parallelism *layout, fc_part_kind kind)
{
    double table = (double)shape->vocabulary * shape->hidden / layout->tensor;
    if (!fc_part_is_layer(kind))
        return (fc_held){kind == FC_HEAD && shape->tied && layout->pipeline == 1 ? 0 : table, 0, 1};
    bool has_experts = kind == FC_EXPERT_LAYER;
    return (fc_held){fc_shape_common_parameters(shape, has_experts) / layout->tensor,
                     has_experts * fc_shape_expert_parameters(shape) / layout->expert /
                         layout->expert_tensor,
                     LAYER_TENSORS};
}

/* The backward pass has one product for the input's gradients and one for the weights', which it
 * also adds to those of the earlier micro-batches. All times are multiplied by `scale`. */
static fc_part_costs estimate_part(const fc_training *job, const fc_parallelism *layout,
                                   fc_part_kind kind, double scale)
{
    fc_part_costs part = {.launches_s = scale * KERNELS[kind] * job->device.launch_s,
                          .held = held_of(&job->model.shape, layout, kind)};
    work blocks[FC_BLOCK_COUNT];
    work_of(job, layout, kind, blocks);
    const double accumulated[FC_BLOCK_COUNT] = {
        [FC_PROJECTIONS] = part.held.common, [FC_EXPERTS] = part.held.of_experts};
    for (int i = 0; i < FC_BLOCK_COUNT; i++) {
        double product_s = fc_training_kernel_s(job, blocks[i].flops * fp8_share(job, kind, i), 0),
               forward_s = product_s + fc_training_kernel_s(job, 0, blocks[i].bytes),
               accumulation_s = fc_training_kernel_s(
                   job, 0, accumulated[i] * job->gradient_bytes * ACCUMULATION_ACCESSES);
        fc_block_costs own =
            i == FC_SCORES && fc_part_is_layer(kind)
                ? scores_costs(job, layout, blocks[i])
                : (fc_block_costs){forward_s, BACKWARD_WORK * forward_s - product_s,
                                   product_s + accumulation_s};
        part.blocks[i] =
            (fc_block_costs){scale * own.forward_s, scale * own.input_s, scale * own.weight_s};
    }
    return part;
}

static int count_parts(const fc_shape *shape, fc_part_kind kind)
{
    int mixed = fc_shape_expert_layers(shape);
    return kind == FC_DENSE_LAYER    ? shape->layers - mixed
           : kind == FC_EXPERT_LAYER ? mixed
                                     : shape->vocabulary > 0;
}

/* The layout of one rank that trains every layer on whole samples, with a share of the experts. */
static fc_parallelism undivided(const fc_training *job, int expert)
{
    fc_parallelism layout = job->parallelism;
    layout.tensor = layout.context = layout.pipeline = layout.expert_tensor = 1;
    layout.expert = expert;
    return layout;
}

/* The step of such a rank, which updates `parameters` weights. */
static double undivided_step_s(const fc_training *job, int expert, double parameters)
{
    fc_parallelism layout = undivided(job, expert);
    double device_s[2] = {0}, host_s[2] = {0}; /* of the forward and the backward pass */
    for (int kind = 0; kind < FC_PART_COUNT; kind++) {
        fc_part_costs part =
            estimate_part(job, &layout, kind, count_parts(&job->model.shape, kind));
        int repeats = fc_part_is_layer(kind) && layout.recompute == FC_RECOMPUTE_FULL;
        for (const fc_block_costs *block = part.blocks; block < part.blocks + FC_BLOCK_COUNT;
             block++) {
            device_s[0] += block->forward_s;
            device_s[1] += repeats * block->forward_s + block->input_s + block->weight_s;
        }
        host_s[0] += part.launches_s;
        host_s[1] += (repeats + FC_BACKWARD_KERNELS) * part.launches_s;
    }
    return layout.micro_batches * (MAX(device_s[0], host_s[0]) + MAX(device_s[1], host_s[1])) +
           parameters * fc_training_kernel_s(job, 0, UPDATE_BYTES);
}

static double scale_of(const fc_training *job)
{
    return job->step_time_s > 0
               ? fc_training_scale(job, undivided_step_s(job, 1, job->model.parameters))
               : 1;
}

fc_transformer_costs fc_transformer_costs_of(const fc_training *job)
{
    double scale = scale_of(job);
    fc_transformer_costs costs = {.update_s_per_parameter =
                                      scale * fc_training_kernel_s(job, 0, UPDATE_BYTES)};
    for (int kind = 0; kind < FC_PART_COUNT; kind++)
        costs.parts[kind] = estimate_part(job, &job->parallelism, kind, scale);
    return costs;
}

double fc_sharded_parameters(const fc_parallelism *layout, fc_held held)
{
    return (held.common / fc_axis_of(layout, FC_REPLICA_GROUP).size +
            held.of_experts / fc_axis_of(layout, FC_EXPERT_REPLICA_GROUP).size) /
           fc_model_copies(layout);
}

double fc_owned_parameters(const fc_parallelism *layout, fc_held held)
{
    return layout->zero ? fc_sharded_parameters(layout, held) : held.common + held.of_experts;
}

/* A rank's part of a replica's step, where the replica has its share of the experts. */
double fc_transformer_alone_s(const fc_training *job)
{
    const fc_shape *shape = &job->model.shape;
    const fc_parallelism *layout = &job->parallelism;
    double experts = fc_shape_expert_layers(shape) * fc_shape_expert_parameters(shape),
           ranks = (double)job->workers / job->replicas / layout->pipeline;
    fc_held held = {(job->model.parameters - experts) / layout->tensor,
                    experts / layout->expert / layout->expert_tensor, 1};
    return undivided_step_s(job, layout->expert,
                            ranks * fc_model_copies(layout) * fc_owned_parameters(layout, held)) *
           scale_of(job) * job->replicas / job->workers;
}

/* With `at_peak`, arithmetic in fp8 counts by the time that it takes. */
static double count_flops(const fc_training *job, fc_part_kind kind, bool at_peak)
{
    fc_parallelism layout = undivided(job, 1);
    work blocks[FC_BLOCK_COUNT];
    work_of(job, &layout, kind, blocks);
    double flops = 0;
    for (int i = 0; i < FC_BLOCK_COUNT; i++)
        flops += blocks[i].flops * (at_peak ? fp8_share(job, kind, i) : 1);
    return flops;
}

double fc_part_flops(const fc_training *job, fc_part_kind kind)
{
    return count_flops(job, kind, false);
}

double fc_transformer_at_peak_s(const fc_training *job)
{
    double pass = 0;
    for (int kind = 0; kind < FC_PART_COUNT; kind++)
        pass += count_parts(&job->model.shape, kind) * count_flops(job, kind, true);
    return (1 + BACKWARD_WORK) * pass * job->parallelism.micro_batches * job->replicas /
           fc_training_peak_flops(job);
}
