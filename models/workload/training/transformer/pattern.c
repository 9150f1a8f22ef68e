/* The pattern of transformers: completes a job's layout, checks that it fits in the ranks' memory,
 * and describes it. pipeline.c builds its step. */
#include "models/workload/training/transformer/pattern.h"

#include "base/limits.h"
#include "models/workload/training/transformer/builder.h"
#include "models/workload/training/transformer/memory.h"

static fc_position position_of(const fc_training *job, const char *key)
{
    const fc_value *value = fc_value_get(job->keys, key);
    return (value ? value : job->own_keys)->at;
}

/* How many neighbours of the first expert group share its first rank's scale-up domain. The group
 * must consist of such parts. */
static int count_local_expert_ranks(const fc_training *job)
{
    const fc_parallelism *layout = &job->parallelism;
    const fc_location *locations = job->environment->placement->locations;
    int count = 1;
    for (; count < layout->expert; count++) {
        int worker = fc_worker_of(layout, 0, count * layout->expert_tensor);
        if (fc_distance_between(job->environment->platform, locations[job->ranks[0]].node,
                                locations[job->ranks[worker]].node) == FC_ACROSS_NETWORK)
            break;
    }
    while (layout->expert % count)
        count--;
    return count;
}

void fc_transformer_read_layout(fc_diagnostics *diagnostics, fc_training *job)
{
    fc_parallelism_read(diagnostics, job->keys, job->own_keys, &job->model.shape,
                        job->model.sequence, job->workers, &job->parallelism);
    if (!fc_is_ok(diagnostics))
        return;
    job->replicas = job->parallelism.data;
    job->parallelism.local_expert_ranks = count_local_expert_ranks(job);
}

/* About the tasks of a micro-batch in a layer. A call beside computation takes two waits. */
static int tasks_of_layer(const fc_parallelism *layout)
{
    return 24 + 24 * layout->overlaps_tensor + 12 * (layout->context > 1) +
           12 * layout->overlaps_experts + 15 * (layout->calls_per_tensor && layout->zero >= 2);
}

void fc_transformer_divide_batch(fc_diagnostics *diagnostics, fc_training *job)
{
    fc_parallelism *layout = &job->parallelism;
    layout->micro_batches = job->batch / layout->micro_batch;
    g_autofree char *refusal = layout->schedule->refuse(layout);
    if (job->batch % layout->micro_batch)
        fc_fail(diagnostics, position_of(job, "micro_batch"),
                "micro-batches of %d do not divide a replica's %d samples; change one of them",
                layout->micro_batch, job->batch);
    else if (refusal)
        fc_fail(diagnostics, position_of(job, layout->interleave > 1 ? "interleave" : "schedule"),
                "%s", refusal);
    job->tasks =
        (double)tasks_of_layer(layout) * layout->micro_batches * (job->model.shape.layers + 2);
}

static void check_memory(fc_diagnostics *diagnostics, const fc_training *job, json_t *result)
{
    double needed = ceil(fc_transformer_memory_bytes(job)),
           room = (double)job->environment->platform->node.device.memory_bytes;
    json_object_set_new(result, "memory_bytes", fc_json_count(needed));
    if (room > 0)
        json_object_set_new(result, "fits_memory", json_boolean(needed <= room));
    if (room > 0 && needed > room)
        fc_warn(diagnostics, job->own_keys->at,
                "%s does not fit as %s: a rank needs %.1f GiB and the device has %.1f GiB; "
                "raise tensor_parallel, pipeline_parallel or zero, recompute more, or use a "
                "smaller micro_batch",
                job->model.name, fc_json_get_text(result, "layout"), needed / (1 << 30),
                room / (1 << 30));
}

/* The keys of a layout that a workload gives, as texts. */
static json_t *list_given_keys(const fc_value *workload)
{
    json_t *keys = json_object();
    for (guint i = 0; i < fc_value_count(workload); i++) {
        const fc_key *key = fc_keys_find(&fc_layout_keys, fc_value_key(workload, i)->text);
        if (key)
            json_object_set_new(keys, key->name, fc_json_text(fc_value_item(workload, i)->text));
    }
    return keys;
}

static void describe(const fc_training *job, json_t *result)
{
    static const char *const recomputes[] = {"none", "selective", "full"};
    const fc_parallelism *layout = &job->parallelism;
    g_autofree char *name = fc_parallelism_name(layout);
    json_object_update_new(
        result,
        json_pack("{sssssssisisisisisisisiso}", "layout", name, "recompute",
                  recomputes[layout->recompute], "schedule", layout->schedule->name,
                  "tensor_parallel", layout->tensor, "context_parallel", layout->context,
                  "pipeline_parallel", layout->pipeline, "data_parallel", layout->data,
                  "expert_parallel", layout->expert, "interleave", layout->interleave, "zero",
                  layout->zero, "micro_batch", layout->micro_batch, "active_parameters",
                  fc_json_count(fc_shape_active_parameters(&job->model.shape))));
    if (fc_value_get(job->keys, "layouts"))
        json_object_update_new(result,
                               json_pack("{soso}", "found_layout",
                                         json_sprintf("%s mb%d%s", name, layout->micro_batch,
                                                      layout->recompute ? " recompute" : ""),
                                         "layout_keys", list_given_keys(job->own_keys)));
}

static void prepare(fc_diagnostics *diagnostics, fc_training *job, json_t *result)
{
    fc_transformer_divide_batch(diagnostics, job);
    if (!fc_is_ok(diagnostics) || job->tasks > FC_MAX_TASKS)
        return;
    job->alone_s = fc_transformer_alone_s(job);
    describe(job, result);
    check_memory(diagnostics, job, result);
    if (fc_training_peak_flops(job) == 0)
        return;
    double at_peak_s = fc_transformer_at_peak_s(job);
    json_object_set_new(result, "at_peak_s", json_real(at_peak_s / job->workers));
    if (job->step_time_s > 0 && at_peak_s / job->replicas > job->step_time_s)
        fc_warn(diagnostics, position_of(job, "step_time"),
                "this step_time is beyond the device's peak; give the time of one rank "
                "that trains the whole model on the batch");
}

const fc_pattern fc_pattern_transformer = {.name = "transformer",
                                           .keys = &fc_layout_keys,
                                           .can_overlap = true,
                                           .prepare = prepare,
                                           .build = fc_pipeline_build};
