/* Lays out the computation and the collectives inside a layer, as Megatron-Core runs them. */
#include "models/workload/training/transformer/layer.h"

#include "models/workload/training/layout/routing.h"

typedef struct {
    fc_part_pass *pass; /* its last interval is open, and has no calls yet */
    const fc_training *job;
    const fc_parallelism *layout;
    const fc_part_costs *part;
    fc_pass_kind kind;
} writer;

static fc_interval *open_interval(const writer *self)
{
    return &self->pass->intervals[self->pass->count - 1];
}

static double block_s(const writer *self, fc_block_kind block)
{
    const fc_block_costs *costs = &self->part->blocks[block];
    const double by_kind[] = {[FC_FORWARD] = costs->forward_s,
                              [FC_BACKWARD] = costs->input_s + costs->weight_s,
                              [FC_INPUT_GRADIENTS] = costs->input_s,
                              [FC_WEIGHT_GRADIENTS] = costs->weight_s};
    return by_kind[self->kind];
}

static void compute(const writer *self, double seconds)
{
    open_interval(self)->compute_s += seconds;
    self->pass->device_s += seconds;
}

static bool has_peers(const writer *self, fc_group_call call)
{
    return call.collective && fc_axis_of(self->layout, call.group).size > 1;
}

static void close_interval(const writer *self)
{
    g_assert(self->pass->count < FC_MOST_INTERVALS);
    self->pass->count++;
}

/* Makes a call that serves `seconds` of computation. If they overlap, the n ranks of the group work
 * through n pieces, and each piece travels while another is computed. So all but one piece of the
 * computation runs beside the call. */
static void call_with(const writer *self, fc_group_call call, double seconds, bool overlaps)
{
    double pieces = fc_axis_of(self->layout, call.group).size,
           beside_s = overlaps && has_peers(self, call) ? seconds * (1 - 1 / pieces) : 0;
    compute(self, seconds - beside_s);
    if (!has_peers(self, call))
        return;
    open_interval(self)->calls[0] = call;
    open_interval(self)->beside_s = beside_s;
    self->pass->device_s += beside_s;
    close_interval(self);
}

static void call(const writer *self, const char *collective, fc_group_kind group, double bytes)
{
    call_with(self, (fc_group_call){collective, group, bytes}, 0, false);
}

/* A block's first product needs the whole sequence. */
static void gather_sequence(const writer *self, double product_s)
{
    fc_group_call gather = {self->layout->sequence_parallel ? "allgather" : NULL, FC_TENSOR_GROUP,
                            fc_activation_bytes(self->job)};
    bool overlaps = self->layout->overlaps_tensor;
    call_with(self, gather, overlaps ? product_s : 0, overlaps);
    compute(self, overlaps ? 0 : product_s);
}

/* A block's last product leaves a partial sum on each rank. */
static void sum_outputs(const writer *self, double product_s)
{
    call_with(self,
              (fc_group_call){self->layout->sequence_parallel ? "reduce-scatter" : "allreduce",
                              FC_TENSOR_GROUP, fc_activation_bytes(self->job)},
              product_s, self->layout->overlaps_tensor);
}

/* In ring attention the keys and values go round the context group, which moves the bytes of an
 * allgather. In the backward pass their gradients go round too. */
static void attention(const writer *self)
{
    const fc_training *job = self->job;
    double bytes = (double)job->model.sequence * self->layout->micro_batch * job->value_bytes *
                   fc_key_value_width(&job->model.shape, self->layout->tensor);
    int rounds = self->kind == FC_FORWARD ? 1 : 2;
    gather_sequence(self, block_s(self, FC_PROJECTIONS) / 2);
    for (int i = 0; i < rounds; i++)
        call_with(self,
                  (fc_group_call){i ? "reduce-scatter" : "allgather", FC_CONTEXT_GROUP, bytes},
                  block_s(self, FC_SCORES) / rounds, true);
    sum_outputs(self, block_s(self, FC_PROJECTIONS) / 2);
}

static void mlp(const writer *self, double seconds)
{
    gather_sequence(self, seconds / 2);
    sum_outputs(self, seconds / 2);
}

/* Each rank routes its share of the tensor group's tokens. DeepEP sends a token once to each node
 * that has any of its experts, to the GPU on the sender's rail, which meanwhile passes it on. */
static void route_tokens(const writer *self, bool is_fp8)
{
    const fc_shape *shape = &self->job->model.shape;
    const fc_parallelism *layout = self->layout;
    if (layout->expert == 1)
        return;
    double bytes = fc_activation_bytes(self->job) / layout->tensor / (is_fp8 ? 2 : 1) *
                   fc_routing_imbalance(shape, layout);
    int nodes = fc_axis_of(layout, FC_EXPERT_RAIL_GROUP).size;
    fc_interval *interval = open_interval(self);
    interval->routes_tokens = true;
    interval->calls[0] = (fc_group_call){"alltoall", FC_EXPERT_GROUP, bytes * shape->top_k};
    if (layout->dispatches_by_node) {
        interval->calls[0] = (fc_group_call){"alltoall", FC_EXPERT_RAIL_GROUP,
                                             bytes * nodes * fc_routing_chance(shape, nodes)};
        interval->calls[1] =
            (fc_group_call){"alltoall", FC_EXPERT_NODE_GROUP,
                            bytes * layout->expert * fc_routing_chance(shape, layout->expert)};
    }
    close_interval(self);
}

static void routed_experts(const writer *self)
{
    const fc_shape *shape = &self->job->model.shape;
    const fc_parallelism *layout = self->layout;
    double imbalance = fc_routing_imbalance(shape, layout),
           shared_bytes = fc_activation_bytes(self->job) / layout->tensor * layout->expert_tensor *
                          (layout->expert > 1 ? shape->top_k * imbalance : 1);
    route_tokens(self, self->job->uses_fp8 && layout->dispatches_by_node);
    call(self, "allgather", FC_EXPERT_TENSOR_GROUP, shared_bytes);
    compute(self, block_s(self, FC_EXPERTS));
    open_interval(self)->wait_s += (imbalance - 1) * block_s(self, FC_EXPERTS);
    call(self, "reduce-scatter", FC_EXPERT_TENSOR_GROUP, shared_bytes);
    route_tokens(self, false);
    if (!layout->sequence_parallel)
        call(self, "allgather", FC_TENSOR_GROUP, fc_activation_bytes(self->job));
}

/* Experts that are divided only as the tensor group is are part of its MLP. */
static void feed_forward(const writer *self, fc_part_kind part)
{
    const fc_parallelism *layout = self->layout;
    if (part == FC_DENSE_LAYER ||
        (layout->expert == 1 && layout->expert_tensor == layout->tensor)) {
        mlp(self, block_s(self, FC_MLP) + block_s(self, FC_EXPERTS));
        return;
    }
    if (self->job->model.shape.shared_experts > 0)
        mlp(self, block_s(self, FC_MLP));
    else
        compute(self, block_s(self, FC_MLP));
    routed_experts(self);
}

/* A quarter of the backward pass's kernels are for the weights. */
static void write_pass(const writer *self, fc_part_kind part)
{
    static const double kernels[] = {[FC_FORWARD] = 1,
                                     [FC_BACKWARD] = FC_BACKWARD_KERNELS,
                                     [FC_INPUT_GRADIENTS] = 0.75 * FC_BACKWARD_KERNELS,
                                     [FC_WEIGHT_GRADIENTS] = 0.25 * FC_BACKWARD_KERNELS};
    self->pass->host_s += kernels[self->kind] * self->part->launches_s;
    if (self->kind == FC_WEIGHT_GRADIENTS) {
        for (int block = 0; block < FC_BLOCK_COUNT; block++)
            compute(self, block_s(self, block));
    } else if (!fc_part_is_layer(part)) {
        /* The embedding's output is summed going forward, and the head's input going backward. */
        bool sums = (part == FC_EMBEDDING) == (self->kind == FC_FORWARD);
        (sums ? sum_outputs : gather_sequence)(self, block_s(self, FC_PROJECTIONS));
    } else if (self->kind == FC_FORWARD) {
        attention(self);
        feed_forward(self, part);
    } else {
        feed_forward(self, part);
        attention(self);
    }
}

void fc_part_pass_fill(fc_part_pass *pass, const fc_training *job,
                       const fc_transformer_costs *costs, fc_part_kind part, fc_pass_kind kind)
{
    *pass = (fc_part_pass){.count = 1};
    writer self = {pass, job, &job->parallelism, &costs->parts[part], FC_FORWARD};
    if ((kind == FC_BACKWARD || kind == FC_INPUT_GRADIENTS) && fc_part_is_layer(part) &&
        self.layout->recompute == FC_RECOMPUTE_FULL)
        write_pass(&self, part);
    self.kind = kind;
    write_pass(&self, part);
}
