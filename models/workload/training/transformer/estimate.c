/* Estimates a step as the passes of the slowest stage, the schedule's bubble, and the part of the
 * data-parallel calls that computation does not hide. Every call is a ring on idle links. */
#include "models/workload/training/transformer/estimate.h"

#include "models/workload/training/transformer/layer.h"
#include "models/workload/training/transformer/stages.h"

/* What a library adds to a call, and to each of its steps: typical figures of NCCL. */
static const double CALL_S = 15e-6, STEP_S = 1.5e-6;

/* What one rank can send in a second. */
typedef struct {
    double inside_Bps, network_Bps;
    int domain_ranks; /* neighbours that the inner link joins */
} rates;

static rates rates_of(const fc_training *job)
{
    const fc_platform *platform = job->environment->platform;
    const fc_node *node = &platform->node;
    int node_ranks = fc_divide_up(job->workers, job->nodes);
    return (rates){node->internal ? fc_link_wire_rate(node->internal) : INFINITY,
                   fc_link_wire_rate(platform->link) * node->nics / node_ranks,
                   node_ranks * node->domain_size};
}

/* A ring leaves a domain through the NICs of all its members there. */
static double call_s(const fc_training *job, fc_group_call call)
{
    const fc_parallelism *layout = &job->parallelism;
    fc_axis axis = call.collective ? fc_axis_of(layout, call.group) : (fc_axis){1, 1};
    if (axis.size == 1 || call.bytes == 0)
        return 0;
    rates own = rates_of(job);
    int neighbours = MIN(own.domain_ranks, fc_pipeline_stride(layout)) / axis.stride;
    double ranks = axis.size, near = CLAMP(neighbours, 1, ranks),
           sent = call.bytes * (ranks - 1) / ranks, inside_s = (near > 1) * sent / own.inside_Bps;
    if (g_str_equal(call.collective, "alltoall"))
        return CALL_S + MAX(inside_s, call.bytes * (1 - near / ranks) / own.network_Bps);
    double network_s = near < ranks ? sent / near / own.network_Bps : 0;
    return CALL_S + (g_str_equal(call.collective, "allreduce") ? 2 : 1) *
                        (MAX(inside_s, network_s) + (ranks - 1) * STEP_S);
}

static double replicas_s(const fc_training *job, const char *collective, fc_held held, int bytes)
{
    int calls = fc_common_calls(&job->parallelism, held);
    return calls * call_s(job, (fc_group_call){collective, FC_REPLICA_GROUP,
                                               held.common * bytes / calls}) +
           call_s(job,
                  (fc_group_call){collective, FC_EXPERT_REPLICA_GROUP, held.of_experts * bytes});
}

/* The device's and the host's time in a pass. */
typedef struct {
    double device_s, host_s;
} pass_time;

static pass_time part_time(const fc_training *job, const fc_transformer_costs *costs,
                           fc_part_kind part, fc_pass_kind kind)
{
    fc_part_pass pass;
    fc_part_pass_fill(&pass, job, costs, part, kind);
    double main_s = 0, routing_s = 0;
    for (const fc_interval *one = pass.intervals; one < pass.intervals + pass.count; one++) {
        double calls_s = fmax(call_s(job, one->calls[0]), call_s(job, one->calls[1]));
        bool is_hidden = one->routes_tokens && job->parallelism.overlaps_experts;
        main_s += one->compute_s + one->wait_s + (is_hidden ? 0 : MAX(calls_s, one->beside_s));
        routing_s += is_hidden * calls_s;
    }
    fc_held held = costs->parts[part].held;
    bool gathers = job->parallelism.zero >= 3 && kind != FC_WEIGHT_GRADIENTS,
         sums = job->parallelism.zero >= 2 && (kind == FC_BACKWARD || kind == FC_WEIGHT_GRADIENTS);
    double zero_s = gathers * replicas_s(job, "allgather", held, job->value_bytes) +
                    sums * replicas_s(job, "reduce-scatter", held, job->gradient_bytes);
    main_s = MAX(main_s, routing_s);
    return (pass_time){job->overlap ? MAX(main_s, zero_s) : main_s + zero_s, pass.host_s};
}

/* What follows a stage's last pass. The sum of the gradients can hide behind one backward pass. */
static double update_s(const fc_training *job, const fc_transformer_costs *costs, fc_held held,
                       double backward_s)
{
    const fc_parallelism *layout = &job->parallelism;
    double sum_s = replicas_s(job, layout->zero ? "reduce-scatter" : "allreduce", held,
                              job->gradient_bytes),
           gather_s = replicas_s(job, "allgather", held, job->value_bytes);
    return (layout->zero < 2) * MAX(sum_s - job->overlap * backward_s, 0) +
           (layout->zero == 1 || layout->zero == 2) * gather_s +
           fc_owned_parameters(layout, held) * costs->update_s_per_parameter;
}

static double chunk_s(const fc_chunk *chunk, const pass_time *parts)
{
    pass_time sum = {0};
    for (int part = 0; part < FC_PART_COUNT; part++) {
        sum.device_s += chunk->counts[part] * parts[part].device_s;
        sum.host_s += chunk->counts[part] * parts[part].host_s;
    }
    return MAX(sum.device_s, sum.host_s);
}

double fc_transformer_estimate_s(const fc_training *job)
{
    const fc_parallelism *layout = &job->parallelism;
    fc_transformer_costs costs = fc_transformer_costs_of(job);
    g_autofree fc_chunk *chunks = fc_chunks_of(job);
    pass_time times[FC_PASS_KIND_COUNT][FC_PART_COUNT] = {0};
    for (int kind = 0; kind < FC_PASS_KIND_COUNT; kind++)
        for (int part = 0; part < FC_PART_COUNT; part++)
            if (part != FC_EXPERT_LAYER || job->model.shape.experts)
                times[kind][part] = part_time(job, &costs, part, kind);
    double send_s = (layout->pipeline > 1) * (CALL_S + fc_activation_bytes(job) / layout->tensor /
                                                           rates_of(job).network_Bps),
           mean_s[FC_PASS_KIND_COUNT] = {0}, slowest_s = 0, last_s = 0;
    for (int stage = 0; stage < layout->pipeline; stage++) {
        double own_s[FC_PASS_KIND_COUNT] = {0};
        for (int kind = 0; kind < FC_PASS_KIND_COUNT; kind++) {
            for (int i = 0; i < fc_stage_chunks(layout); i++)
                own_s[kind] += (chunk_s(&chunks[fc_chunk_number(layout, stage, i)], times[kind]) +
                                (kind != FC_WEIGHT_GRADIENTS) * send_s) /
                               fc_model_copies(layout);
            mean_s[kind] += own_s[kind] / layout->pipeline;
        }
        double ending_s =
            update_s(job, &costs, fc_stage_held(layout, &costs, chunks, stage), own_s[FC_BACKWARD]);
        slowest_s = MAX(slowest_s, own_s[FC_FORWARD] + own_s[FC_BACKWARD]);
        last_s = MAX(last_s, ending_s);
    }
    return layout->micro_batches * slowest_s + layout->schedule->bubble_s(layout, mean_s) + last_s;
}
