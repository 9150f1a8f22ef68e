/* Reads how a transformer is divided over the ranks, and checks that it fits. */
#include "base/limits.h"
#include "models/workload/training/transformer.h"

static fc_position place_of(const fc_training *job, const char *key)
{
    const fc_value *value = fc_value_get(job->keys, key);
    return (value ? value : job->own)->at;
}

static void check_degrees(fc_diagnostics *diagnostics, const fc_training *job)
{
    const fc_parallelism *self = &job->parallelism;
    const fc_shape *shape = &job->model.shape;
    if ((double)self->tensor * self->pipeline * self->data != job->workers)
        fc_fail(diagnostics,
                place_of(job, fc_value_get(job->keys, "data_parallel") ? "data_parallel"
                                                                       : "tensor_parallel"),
                "tensor %d x pipeline %d x data %d is not the job's %d ranks; change one of them",
                self->tensor, self->pipeline, self->data, job->workers);
    if (shape->heads % self->tensor)
        fc_fail(diagnostics, place_of(job, "tensor_parallel"),
                "%d ranks cannot divide the model's %d heads; give a divisor", self->tensor,
                shape->heads);
    if ((double)self->pipeline * self->interleave > shape->layers)
        fc_fail(diagnostics, place_of(job, "pipeline_parallel"),
                "%d stages of %d chunks each are more than the model's %d layers; use fewer",
                self->pipeline, self->interleave, shape->layers);
    if (self->expert > 1 &&
        (!shape->experts || shape->experts % self->expert || self->data % self->expert))
        fc_fail(diagnostics, place_of(job, "expert_parallel"),
                "%d does not divide both the model's %d experts and the %d data-parallel "
                "replicas; give a common divisor",
                self->expert, shape->experts, self->data);
}

void fc_parallelism_read(fc_diagnostics *diagnostics, fc_training *job)
{
    static const int zero_stages[] = {0, 1, 2, 3, 3};
    const fc_value *keys = job->keys;
    fc_parallelism *self = &job->parallelism;
    self->tensor = fc_read_int(diagnostics, keys, "tensor_parallel", 1, FC_MAX_RANKS, 1);
    self->pipeline = fc_read_int(diagnostics, keys, "pipeline_parallel", 1, FC_MAX_RANKS, 1);
    self->data = fc_read_int(diagnostics, keys, "data_parallel", 1, FC_MAX_RANKS,
                             MAX(job->workers / self->tensor / self->pipeline, 1));
    self->expert = fc_read_int(diagnostics, keys, "expert_parallel", 1, FC_MAX_RANKS, 1);
    self->interleave =
        self->pipeline > 1 ? fc_read_int(diagnostics, keys, "interleave", 1, FC_MAX_RANKS, 1) : 1;
    self->zero = zero_stages[fc_read_choice(diagnostics, keys, "zero", "0 1 2 3 fsdp", 0)];
    self->micro_batch = fc_read_int(diagnostics, keys, "micro_batch", 1, INT_MAX, 1);
    self->recompute =
        fc_read_choice(diagnostics, keys, "recompute", "none selective full", FC_RECOMPUTE_NONE);
    self->sequence_parallel = fc_read_bool(diagnostics, keys, "sequence_parallel", false);
    self->flash_attention = fc_read_bool(diagnostics, keys, "flash_attention", true);
    if (self->pipeline == 1)
        fc_read_unused(diagnostics, job->own, "interleave", "without a pipeline");
    if (self->tensor == 1 && self->sequence_parallel)
        fc_read_unused(diagnostics, job->own, "sequence_parallel", "without tensor_parallel");
    check_degrees(diagnostics, job);
    if (!fc_is_ok(diagnostics))
        return;
    bool pipeline_inside = fc_read_choice(diagnostics, keys, "order", "tp-dp-pp tp-pp-dp", 0);
    self->data_stride = self->tensor * (pipeline_inside ? self->pipeline : 1);
    self->pipeline_stride = self->tensor * (pipeline_inside ? 1 : self->data);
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
        fc_warn(diagnostics, job->own->at,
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
        fc_fail(diagnostics, place_of(job, "micro_batch"),
                "micro-batches of %d do not divide a replica's %d samples; change one of them",
                self->micro_batch, job->batch);
    else if (self->interleave > 1 && self->micro_batches % self->pipeline)
        fc_fail(diagnostics, place_of(job, "interleave"),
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
        fc_warn(diagnostics, place_of(job, "step_time"),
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

const fc_pattern fc_pattern_transformer = {"transformer", "overlap algorithm " FC_LAYOUT_KEYS,
                                           prepare, fc_pipeline_build};
