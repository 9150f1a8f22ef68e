/* The pattern of transformers: reads how one is divided over the ranks, and checks that it fits in
 * their memory. pipeline.c builds its step. */
#include "base/limits.h"
#include "models/workload/training/transformer.h"

static const fc_key layout_rows[] = {
    {"tensor_parallel", FC_KEY_INT, "1", FC_FIELD(fc_parallelism, tensor), .least = 1,
     .most = FC_MAX_RANKS,
     .meaning = "The ranks that share each layer of a transformer. They allreduce the activations "
                "after attention and after the MLP, in both passes"},
    {"sequence_parallel", FC_KEY_BOOL, "false", FC_FIELD(fc_parallelism, sequence_parallel),
     .meaning = "Each tensor-parallel allreduce becomes an allgather and a reduce-scatter"},
    {"pipeline_parallel", FC_KEY_INT, "1", FC_FIELD(fc_parallelism, pipeline), .least = 1,
     .most = FC_MAX_RANKS,
     .meaning = "The stages of a transformer's pipeline, which runs the 1F1B schedule. Each rank "
                "sends its part of the activations, and waits until they have left. The gradients "
                "of a tied embedding are summed between the first stage and the last. Layers that "
                "do not divide evenly go to the earlier stages"},
    {"micro_batch", FC_KEY_INT, "1", FC_FIELD(fc_parallelism, micro_batch), .least = 1,
     .meaning = "The samples that pass through a transformer together"},
    {"interleave", FC_KEY_INT, "1", .least = 1, .most = FC_MAX_RANKS,
     .meaning = "The chunks of layers on each stage of the pipeline"},
    {"data_parallel", FC_KEY_INT, FC_FIELD(fc_parallelism, data), .least = 1, .most = FC_MAX_RANKS,
     .default_text = "the ranks / (`tensor_parallel` x `pipeline_parallel`)",
     .meaning = "The replicas of a transformer. They allreduce the gradients layer by layer in "
                "the last backward pass or, with `overlap: false`, after it"},
    {"zero", FC_KEY_CHOICE, "0", FC_FIELD(fc_parallelism, zero), .choices = "0 1 2 3 fsdp",
     .schema = "{'enum': [0, 1, 2, 3, '0', '1', '2', '3', 'fsdp']}",
     .type_text = "`0` to `3`, or `fsdp`",
     .meaning = "ZeRO's stage. With 1, the gradients are reduce-scattered instead, and the weights "
                "allgathered. With 2, the reduce-scatter runs in every backward pass. With 3 or "
                "`fsdp`, the allgather runs before every pass of each layer, one layer ahead"},
    {"expert_parallel", FC_KEY_INT, "1", FC_FIELD(fc_parallelism, expert), .least = 1,
     .most = FC_MAX_RANKS,
     .meaning = "The neighbouring replicas over which the experts are divided. They run an "
                "all-to-all before and after each MLP, in both passes"},
    {"recompute", FC_KEY_CHOICE, "none", FC_FIELD(fc_parallelism, recompute),
     .choices = "none selective full",
     .meaning = "What a transformer's backward pass repeats: the attention scores (`selective`), "
                "or each layer's forward pass with its collectives (`full`)"},
    {"flash_attention", FC_KEY_BOOL, "true", FC_FIELD(fc_parallelism, flash_attention),
     .meaning = "The attention scores are never written to memory"},
    {"order", FC_KEY_CHOICE, "tp-dp-pp", FC_FIELD(fc_parallelism, pipeline_is_inner),
     .choices = "tp-dp-pp tp-pp-dp",
     .meaning = "How ranks are numbered along the tensor, data and pipeline axes, from the axis "
                "whose ranks are nearest neighbours"},
    {0}};
const fc_key_table fc_layout_keys = {
    "layout", "a layout", layout_rows,
    .summary = "How a [transformer](transformers.md) that is given by its shape is divided over "
               "the ranks."};

static fc_position position_of(const fc_training *job, const char *key)
{
    const fc_value *value = fc_value_get(job->keys, key);
    return (value ? value : job->own_keys)->at;
}

static void check_degrees(fc_diagnostics *diagnostics, const fc_training *job)
{
    const fc_parallelism *self = &job->parallelism;
    const fc_shape *shape = &job->model.shape;
    if ((double)self->tensor * self->pipeline * self->data != job->workers)
        fc_fail(diagnostics,
                position_of(job, fc_value_get(job->keys, "data_parallel") ? "data_parallel"
                                                                          : "tensor_parallel"),
                "tensor %d x pipeline %d x data %d is not the job's %d ranks; change one of them",
                self->tensor, self->pipeline, self->data, job->workers);
    if (shape->heads % self->tensor)
        fc_fail(diagnostics, position_of(job, "tensor_parallel"),
                "%d ranks cannot divide the model's %d heads; give a divisor", self->tensor,
                shape->heads);
    if ((double)self->pipeline * self->interleave > shape->layers)
        fc_fail(diagnostics, position_of(job, "pipeline_parallel"),
                "%d stages of %d chunks each are more than the model's %d layers; use fewer",
                self->pipeline, self->interleave, shape->layers);
    if (self->expert > 1 &&
        (!shape->experts || shape->experts % self->expert || self->data % self->expert))
        fc_fail(diagnostics, position_of(job, "expert_parallel"),
                "%d does not divide both the model's %d experts and the %d data-parallel "
                "replicas; give a common divisor",
                self->expert, shape->experts, self->data);
}

void fc_parallelism_read(fc_diagnostics *diagnostics, fc_training *job)
{
    fc_parallelism *self = &job->parallelism;
    fc_keys_fill(diagnostics, job->keys, &fc_layout_keys, self);
    if (self->data == 0)
        self->data = MAX(job->workers / self->tensor / self->pipeline, 1);
    self->zero = MIN(self->zero, 3); /* fsdp, the last choice, is stage 3 */
    self->interleave = self->pipeline > 1
                           ? fc_read_int(diagnostics, job->keys, "interleave", 1, FC_MAX_RANKS, 1)
                           : 1;
    if (self->pipeline == 1)
        fc_read_unused(diagnostics, job->own_keys, "interleave", "without a pipeline");
    if (self->tensor == 1 && self->sequence_parallel)
        fc_read_unused(diagnostics, job->own_keys, "sequence_parallel", "without tensor_parallel");
    check_degrees(diagnostics, job);
    if (!fc_is_ok(diagnostics))
        return;
    self->data_stride = self->tensor * (self->pipeline_is_inner ? self->pipeline : 1);
    self->pipeline_stride = self->tensor * (self->pipeline_is_inner ? 1 : self->data);
    job->replicas = self->data;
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

static json_t *name_layout(const fc_parallelism *self)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "tp%d pp%d", self->tensor, self->pipeline);
    if (self->interleave > 1)
        g_string_append_printf(text, "x%d", self->interleave);
    g_string_append_printf(text, " dp%d", self->data);
    if (self->expert > 1)
        g_string_append_printf(text, " ep%d", self->expert);
    if (self->zero)
        g_string_append_printf(text, " zero%d", self->zero);
    return json_string(text->str);
}

static void prepare(fc_diagnostics *diagnostics, fc_training *job, json_t *result)
{
    enum { TASKS_OF_LAYER = 24 };
    fc_parallelism *self = &job->parallelism;
    self->micro_batches = job->batch / self->micro_batch;
    if (job->batch % self->micro_batch)
        fc_fail(diagnostics, position_of(job, "micro_batch"),
                "micro-batches of %d do not divide a replica's %d samples; change one of them",
                self->micro_batch, job->batch);
    else if (self->interleave > 1 && self->micro_batches % self->pipeline)
        fc_fail(diagnostics, position_of(job, "interleave"),
                "interleaving needs a multiple of the %d stages as micro-batches, and there "
                "are %d; change the batch",
                self->pipeline, self->micro_batches);
    job->tasks = (double)TASKS_OF_LAYER * self->micro_batches * (job->model.shape.layers + 2);
    if (!fc_is_ok(diagnostics) || job->tasks > FC_MAX_TASKS)
        return;
    job->alone_s = fc_transformer_alone_s(job);
    double peak = fc_training_peak_flops(job);
    if (peak > 0 && job->step_time_s > 0 &&
        fc_transformer_flops(job) / peak / job->replicas > job->step_time_s)
        fc_warn(diagnostics, position_of(job, "step_time"),
                "this step_time is beyond the device's peak; give the time of one rank "
                "that trains the whole model on the batch");
    json_object_update_new(
        result,
        json_pack("{sosssisisisisiso*}", "layout", name_layout(self), "recompute",
                  (const char *[]){"none", "selective", "full"}[self->recompute], "tensor_parallel",
                  self->tensor, "pipeline_parallel", self->pipeline, "data_parallel", self->data,
                  "expert_parallel", self->expert, "micro_batch", self->micro_batch, "at_peak_s",
                  peak > 0 ? json_real(fc_transformer_flops(job) / peak / job->workers) : NULL));
    check_memory(diagnostics, job, result);
}

const fc_pattern fc_pattern_transformer = {.name = "transformer",
                                           .keys = &fc_layout_keys,
                                           .can_overlap = true,
                                           .prepare = prepare,
                                           .build = fc_pipeline_build};
