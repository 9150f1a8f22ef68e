/* Divides a transformer's layers among the chunks of its pipeline. */
#include "models/workload/training/transformer/stages.h"

#include "models/workload/training/layout/schedule.h"

/* Each layer goes to the chunk that has the least arithmetic so far, or to the earliest of those.
 * The embedding, and in an even split the head, weigh just enough to lose a tie. */
static void count_layers(const fc_training *job, int count, int *layers)
{
    static const double TIE = 0.01;
    const fc_shape *shape = &job->model.shape;
    fc_part_kind usual = fc_shape_expert_layers(shape) ? FC_EXPERT_LAYER : FC_DENSE_LAYER;
    double head = job->parallelism.splits_evenly
                      ? 0
                      : fc_part_flops(job, FC_HEAD) / fc_part_flops(job, usual),
           first_load = shape->vocabulary ? TIE : 0,
           last_load = shape->vocabulary ? MAX(head, 2 * TIE) : 0;
    int middle = MAX(count - 2, 0), in_middle = 0;
    for (int i = 0; i < shape->layers; i++) {
        int round = middle ? in_middle / middle : INT_MAX;
        double first = first_load + layers[0], last = last_load + layers[count - 1];
        layers[first <= round && first <= last ? 0
               : round <= last                 ? 1 + in_middle++ % MAX(middle, 1)
                                               : count - 1]++;
    }
}

fc_chunk *fc_chunks_of(const fc_training *job)
{
    const fc_shape *shape = &job->model.shape;
    int count = job->parallelism.pipeline * job->parallelism.interleave, next = 0;
    g_autofree int *layers = g_new0(int, count);
    count_layers(job, count, layers);
    fc_chunk *chunks = g_new0(fc_chunk, count);
    for (int i = 0; i < count; i++) {
        fc_chunk *chunk = &chunks[i];
        chunk->first_layer = next;
        chunk->counts[FC_EMBEDDING] = shape->vocabulary && i == 0;
        chunk->counts[FC_HEAD] = shape->vocabulary && i == count - 1;
        chunk->parts = layers[i] + chunk->counts[FC_EMBEDDING] + chunk->counts[FC_HEAD];
        for (; next < chunk->first_layer + layers[i]; next++)
            chunk
                ->counts[fc_shape_has_experts_in(shape, next) ? FC_EXPERT_LAYER : FC_DENSE_LAYER]++;
        g_assert(chunk->parts > 0);
    }
    return chunks;
}

fc_part_kind fc_chunk_part(const fc_shape *shape, const fc_chunk *chunk, int index)
{
    if (chunk->counts[FC_EMBEDDING] && index == 0)
        return FC_EMBEDDING;
    if (chunk->counts[FC_HEAD] && index == chunk->parts - 1)
        return FC_HEAD;
    return fc_shape_has_experts_in(shape, chunk->first_layer + index - chunk->counts[FC_EMBEDDING])
               ? FC_EXPERT_LAYER
               : FC_DENSE_LAYER;
}

fc_held fc_stage_held(const fc_parallelism *layout, const fc_transformer_costs *costs,
                      const fc_chunk *chunks, int stage)
{
    fc_held sum = {0};
    for (int i = 0; i < fc_stage_chunks(layout); i++)
        for (int kind = 0; kind < FC_PART_COUNT; kind++) {
            int count = chunks[fc_chunk_number(layout, stage, i)].counts[kind];
            sum.common += count * costs->parts[kind].held.common;
            sum.tensors += count * costs->parts[kind].held.tensors;
            sum.of_experts += count * costs->parts[kind].held.of_experts;
        }
    return sum;
}
