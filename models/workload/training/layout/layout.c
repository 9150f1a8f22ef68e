/* Reads how a transformer is divided over the ranks. */
#include "models/workload/training/layout/layout.h"

#include "base/limits.h"
#include "models/workload/training/layout/schedule.h"

static const fc_key expert_rows[] = {
    {"expert_tensor_parallel", FC_KEY_INT, FC_FIELD(fc_parallelism, expert_tensor), .least = 1,
     .most = FC_MAX_RANKS, .default_text = "1 with `expert_parallel`; otherwise `tensor_parallel`",
     .meaning = "The ranks that share each routed expert"},
    {"dispatch", FC_KEY_CHOICE, FC_FIELD(fc_parallelism, dispatches_by_node),
     .choices = "alltoall deepep",
     .default_text = "`alltoall`; `deepep` for a model with node-limited routing",
     .meaning = "How tokens reach their experts. `alltoall` sends a copy for each expert. `deepep` "
                "sends one to each node that needs it, which passes it on to the GPUs"},
    {"expert_spread", FC_KEY_FRACTION, "0", FC_FIELD(fc_parallelism, expert_spread),
     .meaning = "Uneven routing: the standard deviation of the tokens that an expert gets, as a "
                "share of their mean. An expert group waits for its busiest rank"},
    {"overlap_experts", FC_KEY_BOOL, FC_FIELD(fc_parallelism, overlaps_experts),
     .default_text = "`false`; `true` under `dualpipe`",
     .meaning = "A forward and a backward pass of two micro-batches run together, and one computes "
                "during the other's all-to-alls"},
    {0}};
static const fc_key_table expert_keys = {.rows = expert_rows};

static const fc_key pipeline_rows[] = {
    {"interleave", FC_KEY_INT, "1", .least = 1, .most = FC_MAX_RANKS,
     .meaning = "The chunks of layers on each stage of the pipeline. The embedding and the head "
                "may each be a chunk by itself"},
    {"schedule", FC_KEY_CHOICE, "1f1b", .list_choices = fc_pipeline_schedule_names,
     .meaning = "The [order](transformers.md#pipeline-schedules) in which a stage runs its passes"},
    {"layer_split", FC_KEY_CHOICE, "balanced", FC_FIELD(fc_parallelism, splits_evenly),
     .choices = "balanced even",
     .meaning = "`balanced` gives the last chunk fewer layers, to make up for the head's "
                "arithmetic. `even` gives all chunks as many, as Megatron does unless it is told "
                "otherwise"},
    {0}};
static const fc_key_table pipeline_keys = {.rows = pipeline_rows};

static const fc_key rows[] = {
    {"tensor_parallel", FC_KEY_INT, "1", FC_FIELD(fc_parallelism, tensor), .least = 1,
     .most = FC_MAX_RANKS,
     .meaning = "The ranks that share each layer of a transformer. They allreduce the activations "
                "after attention and after the MLP, in both passes"},
    {"sequence_parallel", FC_KEY_BOOL, "false", FC_FIELD(fc_parallelism, sequence_parallel),
     .meaning = "Each tensor-parallel allreduce becomes an allgather and a reduce-scatter"},
    {"overlap_tensor", FC_KEY_BOOL, "false", FC_FIELD(fc_parallelism, overlaps_tensor),
     .meaning = "Each tensor-parallel call runs beside the matrix product that it serves"},
    {"context_parallel", FC_KEY_INT, "1", FC_FIELD(fc_parallelism, context), .least = 1,
     .most = FC_MAX_RANKS,
     .meaning = "The ranks that share the tokens of each sample. They pass their keys and values "
                "round during attention, and sum their gradients together with the replicas"},
    {"pipeline_parallel", FC_KEY_INT, "1", FC_FIELD(fc_parallelism, pipeline), .least = 1,
     .most = FC_MAX_RANKS,
     .meaning = "The stages of a transformer's pipeline. Each rank sends its part of the "
                "activations, and waits until they have left. The gradients of a tied embedding "
                "are summed between the first stage and the last"},
    {FC_INCLUDE(pipeline_keys), FC_SAME_STRUCT},
    {"micro_batch", FC_KEY_INT, "1", FC_FIELD(fc_parallelism, micro_batch), .least = 1,
     .meaning = "The samples that pass through a transformer together"},
    {"data_parallel", FC_KEY_INT, FC_FIELD(fc_parallelism, data), .least = 1, .most = FC_MAX_RANKS,
     .default_text = "the ranks / (`tensor_parallel` x `context_parallel` x `pipeline_parallel`)",
     .meaning = "The replicas of a transformer. They allreduce the gradients layer by layer in "
                "the last backward pass or, with `overlap: false`, after it"},
    {"zero", FC_KEY_CHOICE, "0", FC_FIELD(fc_parallelism, zero), .choices = "0 1 2 3 fsdp",
     .schema = "{'enum': [0, 1, 2, 3, '0', '1', '2', '3', 'fsdp']}",
     .type_text = "`0` to `3`, or `fsdp`",
     .meaning = "ZeRO's stage. With 1, the gradients are reduce-scattered instead, and the weights "
                "allgathered. With 2, the reduce-scatter runs in every backward pass. With 3 or "
                "`fsdp`, the allgather runs before every pass of each layer, one layer ahead"},
    {"per_tensor", FC_KEY_BOOL, "false", FC_FIELD(fc_parallelism, calls_per_tensor),
     .meaning = "The data-parallel collectives take each matrix and each norm by itself, as in "
                "nanotron, and so pay their latency six times for a layer"},
    {"expert_parallel", FC_KEY_INT, "1", FC_FIELD(fc_parallelism, expert), .least = 1,
     .most = FC_MAX_RANKS,
     .meaning = "The ranks over which the routed experts are divided. They are neighbours in a "
                "stage, so the group spans the tensor, context and data ranks. They run an "
                "all-to-all before and after the experts, in both passes"},
    {FC_INCLUDE(expert_keys), FC_SAME_STRUCT},
    {"recompute", FC_KEY_CHOICE, "none", FC_FIELD(fc_parallelism, recompute),
     .choices = "none selective full",
     .meaning = "What a transformer's backward pass repeats: the attention scores (`selective`), "
                "or each layer's forward pass with its collectives (`full`)"},
    {"flash_attention", FC_KEY_BOOL, "true", FC_FIELD(fc_parallelism, flash_attention),
     .meaning = "The attention scores are never written to memory, and masked ones are skipped"},
    {"fused_loss", FC_KEY_BOOL,
     .default_text = "`flash_attention`, which came with the same generation of kernels",
     .meaning =
         "One kernel computes the cross-entropy from the logits, without an fp32 copy of them"},
    {"order", FC_KEY_CHOICE, "tp-dp-pp", FC_FIELD(fc_parallelism, pipeline_is_inner),
     .choices = "tp-dp-pp tp-pp-dp",
     .meaning = "How ranks are numbered along the tensor, data and pipeline axes, from the axis "
                "whose ranks are nearest neighbours. The context axis follows the tensor axis"},
    {0}};
const fc_key_table fc_layout_keys = {
    "layout", "a layout", rows,
    .summary = "How a [transformer](transformers.md) that is given by its shape is divided over "
               "the ranks."};

static fc_position position_of(const fc_value *keys, const char *key)
{
    const fc_value *value = fc_value_get(keys, key);
    return (value ? value : keys)->at;
}

static void check_ranks(fc_diagnostics *diagnostics, const fc_value *keys,
                        const fc_parallelism *self, int workers)
{
    if ((double)self->tensor * self->context * self->pipeline * self->data == workers)
        return;
    g_autofree char *context =
        self->context > 1 ? g_strdup_printf(" x context %d", self->context) : g_strdup("");
    fc_fail(diagnostics,
            position_of(keys,
                        fc_value_get(keys, "data_parallel") ? "data_parallel" : "tensor_parallel"),
            "tensor %d%s x pipeline %d x data %d is not the job's %d ranks; change one of them",
            self->tensor, context, self->pipeline, self->data, workers);
}

static void check_shape(fc_diagnostics *diagnostics, const fc_value *keys,
                        const fc_parallelism *self, const fc_shape *shape, int sequence)
{
    if (shape->heads % self->tensor)
        fc_fail(diagnostics, position_of(keys, "tensor_parallel"),
                "%d ranks cannot divide the model's %d heads; give a divisor", self->tensor,
                shape->heads);
    if (sequence % self->context)
        fc_fail(diagnostics, position_of(keys, "context_parallel"),
                "%d ranks cannot divide a sample's %d tokens; give a divisor", self->context,
                sequence);
    if ((double)self->pipeline * self->interleave > shape->layers + (shape->vocabulary ? 2 : 0))
        fc_fail(diagnostics, position_of(keys, "pipeline_parallel"),
                "%d stages of %d chunks each are more than the model's %d layers%s; use fewer",
                self->pipeline, self->interleave, shape->layers,
                shape->vocabulary ? ", its embedding and its head" : "");
}

static void check_experts(fc_diagnostics *diagnostics, const fc_value *keys,
                          const fc_parallelism *self, const fc_shape *shape)
{
    int ranks = fc_stage_ranks(self);
    if (self->expert > 1 && !shape->experts)
        fc_fail(diagnostics, position_of(keys, "expert_parallel"),
                "the model has no experts; leave expert_parallel out");
    else if (shape->experts % self->expert || ranks % self->expert)
        fc_fail(diagnostics, position_of(keys, "expert_parallel"),
                "%d does not divide both the model's %d experts and the %d ranks of a stage; give "
                "a common divisor",
                self->expert, shape->experts, ranks);
    else if (ranks / self->expert % self->expert_tensor)
        fc_fail(diagnostics, position_of(keys, "expert_tensor_parallel"),
                "expert tensor %d x expert %d does not divide the %d ranks of a stage; change one "
                "of them",
                self->expert_tensor, self->expert, ranks);
}

static void read_pipeline(fc_diagnostics *diagnostics, const fc_value *keys,
                          const fc_value *own_keys, fc_parallelism *self)
{
    const fc_value *used = self->pipeline > 1 ? keys : NULL;
    self->interleave = fc_read_int(diagnostics, used, "interleave", 1, FC_MAX_RANKS, 1);
    self->schedule = fc_pipeline_schedule_read(diagnostics, used);
    if (!used)
        fc_keys_warn_unused(diagnostics, own_keys, &pipeline_keys, "without a pipeline");
}

static void read_experts(fc_diagnostics *diagnostics, const fc_value *keys,
                         const fc_value *own_keys, const fc_shape *shape, fc_parallelism *self)
{
    if (!self->expert_tensor || !shape->experts)
        self->expert_tensor = self->expert > 1 ? 1 : self->tensor;
    if (!fc_value_get(keys, "dispatch"))
        self->dispatches_by_node = shape->top_groups < shape->expert_groups;
    if (!fc_value_get(keys, "overlap_experts"))
        self->overlaps_experts = self->schedule->runs_both_ways;
    self->overlaps_experts &= self->expert > 1;
    if (!shape->experts)
        fc_keys_warn_unused(diagnostics, own_keys, &expert_keys, "on a model without experts");
    else if (self->expert == 1)
        fc_read_unused(diagnostics, own_keys, "dispatch expert_spread overlap_experts",
                       "without expert_parallel");
}

void fc_parallelism_read(fc_diagnostics *diagnostics, const fc_value *keys,
                         const fc_value *own_keys, const fc_shape *shape, int sequence, int workers,
                         fc_parallelism *self)
{
    *self = (fc_parallelism){.local_expert_ranks = 1};
    if (!fc_keys_fill(diagnostics, keys, &fc_layout_keys, self))
        return;
    if (self->data == 0)
        self->data = MAX(workers / self->tensor / self->context / self->pipeline, 1);
    self->zero = MIN(self->zero, 3); /* fsdp, the last choice, is stage 3 */
    self->fused_loss = fc_read_bool(diagnostics, keys, "fused_loss", self->flash_attention);
    read_pipeline(diagnostics, keys, own_keys, self);
    read_experts(diagnostics, keys, own_keys, shape, self);
    if (self->tensor == 1 && self->sequence_parallel)
        fc_read_unused(diagnostics, own_keys, "sequence_parallel", "without tensor_parallel");
    if (self->tensor == 1 && self->overlaps_tensor)
        fc_read_unused(diagnostics, own_keys, "overlap_tensor", "without tensor_parallel");
    check_ranks(diagnostics, keys, self, workers);
    check_shape(diagnostics, keys, self, shape, sequence);
    if (fc_is_ok(diagnostics))
        check_experts(diagnostics, keys, self, shape);
}

char *fc_parallelism_name(const fc_parallelism *self)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "tp%d", self->tensor);
    if (self->context > 1)
        g_string_append_printf(text, " cp%d", self->context);
    g_string_append_printf(text, " pp%d", self->pipeline);
    if (self->interleave > 1)
        g_string_append_printf(text, "x%d", self->interleave);
    g_string_append_printf(text, " dp%d", self->data);
    if (self->expert > 1)
        g_string_append_printf(text, " ep%d", self->expert);
    if (self->expert_tensor != (self->expert > 1 ? 1 : self->tensor))
        g_string_append_printf(text, " etp%d", self->expert_tensor);
    if (self->zero)
        g_string_append_printf(text, " zero%d", self->zero);
    return g_string_free(text, FALSE);
}

fc_axis fc_axis_of(const fc_parallelism *self, fc_group_kind kind)
{
    int local = self->local_expert_ranks, sharers = self->expert_tensor * self->expert;
    const fc_axis axes[] = {
        [FC_TENSOR_GROUP] = {self->tensor, 1},
        [FC_CONTEXT_GROUP] = {self->context, self->tensor},
        [FC_REPLICA_GROUP] = {self->context * self->data, self->tensor},
        [FC_EXPERT_TENSOR_GROUP] = {self->expert_tensor, 1},
        [FC_EXPERT_GROUP] = {self->expert, self->expert_tensor},
        [FC_EXPERT_NODE_GROUP] = {local, self->expert_tensor},
        [FC_EXPERT_RAIL_GROUP] = {self->expert / local, self->expert_tensor * local},
        [FC_EXPERT_REPLICA_GROUP] = {fc_stage_ranks(self) / sharers, sharers}};
    return axes[kind];
}
