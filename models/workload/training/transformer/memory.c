/* Adds up the parameters and the activations of each stage. The activations follow Korthikanti et
 * al., "Reducing Activation Recomputation in Large Transformer Models". */
#include "models/workload/training/transformer/memory.h"

#include "models/workload/training/layout/routing.h"
#include "models/workload/training/layout/schedule.h"
#include "models/workload/training/transformer/stages.h"

enum { WEIGHT_COPY_BYTES = 4, MOMENT_BYTES = 8, LOGIT_BYTES = 4 };

/* The activations that one layer keeps for one micro-batch, unless the whole layer is recomputed.
 * For GPT in 16 bits that is s b h (10 + 24/t + 5 a s/(h t)) bytes.
 *
 * An MLP keeps two values for each of its columns. A gated one keeps both factors, whose product a
 * fused kernel forms again in the backward pass. Models with gated MLPs have no dropout, whose two
 * masks are as large as one copy of the residual stream. */
static double layer_bytes(const fc_training *job, bool has_experts)
{
    const fc_shape *shape = &job->model.shape;
    const fc_parallelism *layout = &job->parallelism;
    bool keeps_scores = !layout->flash_attention && layout->recompute != FC_RECOMPUTE_SELECTIVE;
    double outside = (5.0 - shape->gated) * shape->hidden /
                     (layout->sequence_parallel ? layout->tensor : 1),
           attention = shape->heads * (shape->head_dim + shape->value_dim +
                                       keeps_scores * 2.5 * job->model.sequence),
           experts = has_experts * fc_routing_imbalance(shape, layout) * shape->top_k *
                     (2.0 * shape->ffn + shape->hidden),
           inside = attention + 2 * fc_shape_common_width(shape, has_experts) + experts;
    return fc_micro_batch_tokens(job, layout) * job->value_bytes *
           (outside + fc_key_value_width(shape, layout->tensor) + inside / layout->tensor);
}

/* What a micro-batch leaves in a chunk from its forward pass until its weights' gradients. */
static double kept_bytes(const fc_training *job, const fc_chunk *chunk)
{
    const fc_parallelism *layout = &job->parallelism;
    double input = fc_micro_batch_tokens(job, layout) * job->model.shape.hidden * job->value_bytes /
                   (layout->sequence_parallel ? layout->tensor : 1);
    if (layout->recompute == FC_RECOMPUTE_FULL)
        return input * (chunk->counts[FC_DENSE_LAYER] + chunk->counts[FC_EXPERT_LAYER]);
    return chunk->counts[FC_DENSE_LAYER] * layer_bytes(job, false) +
           chunk->counts[FC_EXPERT_LAYER] * layer_bytes(job, true);
}

static double activation_bytes(const fc_training *job, const fc_chunk *chunks, int stage)
{
    const fc_parallelism *layout = &job->parallelism;
    const fc_shape *shape = &job->model.shape;
    g_autofree double *kept = g_new(double, fc_stage_chunks(layout));
    double working = layout->recompute == FC_RECOMPUTE_FULL ? layer_bytes(job, shape->experts) : 0;
    for (int i = 0; i < fc_stage_chunks(layout); i++) {
        const fc_chunk *chunk = &chunks[fc_chunk_number(layout, stage, i)];
        kept[i] = kept_bytes(job, chunk);
        working += chunk->counts[FC_HEAD] * fc_micro_batch_tokens(job, layout) * shape->vocabulary *
                   LOGIT_BYTES / layout->tensor;
    }
    g_autoptr(GArray) passes = fc_stage_passes(layout, stage);
    double in_flight = 0, most = 0;
    for (guint i = 0; i < passes->len; i++) {
        const fc_pass *pass = &g_array_index(passes, fc_pass, i);
        if (pass->kind != FC_INPUT_GRADIENTS)
            in_flight += pass->kind == FC_FORWARD ? kept[pass->chunk] : -kept[pass->chunk];
        most = MAX(most, in_flight);
    }
    return working + most;
}

/* Adam keeps two moments, and an fp32 copy of 16-bit weights. Under ZeRO-3 a rank holds its shard
 * of the weights and two gathered layers: the one that computes, and the next. */
static double parameter_bytes(const fc_training *job, const fc_transformer_costs *costs,
                              fc_held held)
{
    const fc_parallelism *layout = &job->parallelism;
    fc_held layer = costs->parts[job->model.shape.experts ? FC_EXPERT_LAYER : FC_DENSE_LAYER].held;
    double whole = held.common + held.of_experts, shard = fc_sharded_parameters(layout, held),
           weights = layout->zero >= 3 ? MIN(shard + 2 * (layer.common + layer.of_experts), whole)
                                       : whole;
    return weights * job->value_bytes + (layout->zero >= 2 ? shard : whole) * job->gradient_bytes +
           fc_owned_parameters(layout, held) *
               (MOMENT_BYTES + (job->value_bytes < 4) * WEIGHT_COPY_BYTES);
}

double fc_transformer_memory_bytes(const fc_training *job)
{
    const fc_parallelism *layout = &job->parallelism;
    fc_transformer_costs costs = fc_transformer_costs_of(job);
    g_autofree fc_chunk *chunks = fc_chunks_of(job);
    double most = 0;
    for (int stage = 0; stage < layout->pipeline; stage++) {
        double own = parameter_bytes(job, &costs, fc_stage_held(layout, &costs, chunks, stage)) +
                     activation_bytes(job, chunks, stage);
        most = MAX(most, own);
    }
    return most;
}
