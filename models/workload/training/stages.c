/* What each stage of a pipeline holds: its parts, its parameters and its activations. The
 * activations follow Korthikanti et al., "Reducing Activation Recomputation in Large Transformer
 * Models". */
#include "models/workload/training/transformer.h"

enum { WEIGHT_COPY_BYTES = 4, MOMENT_BYTES = 8, LOGIT_BYTES = 4 };

/* Where the layers do not divide evenly, the earlier chunks get one more, since the last chunk also
 * has the head. */
fc_chunk fc_chunk_of(const fc_training *job, int stage, int chunk)
{
    const fc_shape *shape = &job->model.shape;
    int count = job->parallelism.pipeline * job->parallelism.interleave,
        number = chunk * job->parallelism.pipeline + stage;
    fc_chunk self = {.layers = shape->layers / count + (number < shape->layers % count),
                     .has_embedding = shape->vocabulary && number == 0,
                     .has_head = shape->vocabulary && number == count - 1};
    self.parts = self.layers + self.has_embedding + self.has_head;
    return self;
}

fc_part_costs fc_stage_parameters(const fc_training *job, const fc_transformer_costs *costs,
                                  int stage)
{
    fc_part_costs sum = {0};
    for (int number = 0; number < job->parallelism.interleave; number++) {
        fc_chunk chunk = fc_chunk_of(job, stage, number);
        for (int i = 0; i < chunk.parts; i++) {
            sum.parameters += costs->parts[fc_chunk_part(chunk, i)].parameters;
            sum.expert_parameters += costs->parts[fc_chunk_part(chunk, i)].expert_parameters;
        }
    }
    return sum;
}

/* As in Megatron-LM's schedules.py. */
int fc_stage_warm_up(const fc_parallelism *layout, int stage)
{
    int later = layout->pipeline - stage - 1;
    return MIN(layout->interleave > 1 ? 2 * later + (layout->interleave - 1) * layout->pipeline
                                      : later,
               layout->micro_batches * layout->interleave);
}

/* The activations that one layer keeps for one micro-batch, unless the whole layer is recomputed.
 * For GPT in 16 bits that is s b h (10 + 24/t + 5 a s/(h t)) bytes. */
static double layer_activation_bytes(const fc_training *job, double tokens)
{
    const fc_shape *shape = &job->model.shape;
    const fc_parallelism *layout = &job->parallelism;
    bool keeps_scores = !layout->flash_attention && layout->recompute != FC_RECOMPUTE_SELECTIVE;
    double outside = 5.0 * shape->hidden / (layout->sequence_parallel ? layout->tensor : 1),
           inside = fc_shape_attention_weights(shape) / shape->hidden +
                    (2.0 + shape->gated) * shape->ffn * shape->top_k +
                    (keeps_scores ? 2.5 * shape->heads * job->model.sequence : 0);
    return tokens * job->value_bytes * (outside + inside / layout->tensor);
}

static double activation_bytes(const fc_training *job, int stage)
{
    const fc_parallelism *layout = &job->parallelism;
    const fc_shape *shape = &job->model.shape;
    double tokens = (double)job->model.sequence * layout->micro_batch,
           each = layer_activation_bytes(job, tokens),
           layers = (double)MIN(fc_stage_warm_up(layout, stage) + 1,
                                layout->micro_batches * layout->interleave) *
                    fc_chunk_of(job, stage, 0).layers,
           input = tokens * shape->hidden * job->value_bytes /
                   (layout->sequence_parallel ? layout->tensor : 1),
           logits = stage == layout->pipeline - 1
                        ? tokens * shape->vocabulary * LOGIT_BYTES / layout->tensor
                        : 0;
    return logits +
           (layout->recompute == FC_RECOMPUTE_FULL ? layers * input + each : layers * each);
}

/* Adam keeps two moments, and an fp32 copy of 16-bit weights. Under ZeRO-3 a rank holds its shard
 * of the weights and two gathered layers: the one that computes, and the next. */
double fc_transformer_memory_bytes(const fc_training *job)
{
    const fc_parallelism *layout = &job->parallelism;
    fc_transformer_costs costs = fc_transformer_costs_of(job);
    const fc_part_costs *layer = &costs.parts[FC_LAYER];
    double most = 0;
    for (int stage = 0; stage < layout->pipeline; stage++) {
        fc_part_costs held = fc_stage_parameters(job, &costs, stage);
        double whole = held.parameters + held.expert_parameters,
               shard = fc_sharded_parameters(layout, held),
               weights =
                   layout->zero >= 3
                       ? MIN(shard + 2 * (layer->parameters + layer->expert_parameters), whole)
                       : whole;
        most = MAX(most, weights * job->value_bytes +
                             (layout->zero >= 2 ? shard : whole) * job->gradient_bytes +
                             fc_owned_parameters(job, held) *
                                 (MOMENT_BYTES + (job->value_bytes < 4) * WEIGHT_COPY_BYTES) +
                             activation_bytes(job, stage));
    }
    return most;
}
