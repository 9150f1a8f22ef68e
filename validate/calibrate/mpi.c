/* Fits to MPI collectives what no point-to-point log has shown: the links, each with an eager and a
 * rendezvous range, the node's memory and the rate of reduction. */
#include "validate/calibrate/stage.h"

#define ASK_INSIDE "a ping-pong and a stream inside one node (mpirun -np 2 fabricast-measure)"
#define ASK_BETWEEN "a ping-pong and a stream between two nodes (osu_latency and osu_bw)"
#define ASK_REDUCTION "an allreduce and an allgather on one node, up to 64 MiB"
#define ASK_MEMORY "a large allgather on all the ranks of one node"

/* Where the platform gives none, the fit starts from this estimate for a two-socket server. */
static const double USUAL_MEMORY_Bps = 50e9;
static const double SOME_TIME_S = 50e-9; /* in place of a cost of zero, which has no logarithm */

static void add_link(fc_calibration *self, const fc_platform *platform, bool is_internal,
                     GArray *parameters)
{
    const fc_link *link = is_internal ? platform->node.internal : platform->link;
    const char *key = fc_calibration_open_link(self, platform, is_internal),
               *advice = is_internal ? ASK_INSIDE : ASK_BETWEEN;
    g_autoptr(fc_value) list = fc_value_new(FC_LIST, FC_NOWHERE);
    for (int i = 0; i < (link->eager_limit_bytes < UINT64_MAX ? 2 : 1); i++) {
        uint64_t from = i ? link->eager_limit_bytes + 1 : 0;
        const fc_link_range *costs = fc_link_range_of(link, from);
        fc_value *item = NULL;
        fc_value_set_text(&item, "from", fc_format_exact((double)from).text, FC_NOWHERE);
        fc_value_append(list, NULL, item);
        fc_parameters_add(parameters,
                          (fc_parameter){.value = MAX(costs->latency_s, SOME_TIME_S),
                                         .from_bytes = from,
                                         .advice = advice},
                          "%s.ranges.%d.latency", key, i);
        fc_parameters_add(parameters,
                          (fc_parameter){.value = MAX(costs->send_overhead_s, SOME_TIME_S),
                                         .from_bytes = from,
                                         .advice = advice},
                          "%s.ranges.%d.overhead", key, i);
        if (costs->overhead_s_per_byte > 0)
            fc_parameters_add(parameters,
                              (fc_parameter){.unit = FC_IN_SECONDS_PER_BYTE,
                                             .value = costs->overhead_s_per_byte,
                                             .from_bytes = from,
                                             .advice = advice},
                              "%s.ranges.%d.overhead_per_byte", key, i);
        else
            fc_parameters_add(parameters,
                              (fc_parameter){.unit = FC_IN_BYTES_PER_S,
                                             .value = costs->bandwidth_Bps,
                                             .most = 0.999 * link->bandwidth_Bps,
                                             .from_bytes = from,
                                             .advice = advice},
                              "%s.ranges.%d.bandwidth", key, i);
    }
    g_autofree char *ranges = g_strconcat(key, ".ranges", NULL);
    fc_calibration_set(self, ranges, list);
}

/* Adds the rates of reduction and copying. A node without a device starts from the preset cpu. An
 * allreduce alone cannot separate the two rates, so that of copying is fitted only if a collective
 * such as allgather was measured. */
static void add_work(fc_calibration *self, const fc_node *node, bool reduces, bool copies,
                     GArray *parameters)
{
    fc_work_rates work =
        node->work.reduction_Bps > 0 ? node->work : fc_work_of_cpu(self->diagnostics);
    if (reduces)
        fc_parameters_add(parameters,
                          (fc_parameter){.unit = FC_IN_BYTES_PER_S,
                                         .value = work.reduction_Bps,
                                         .advice = ASK_REDUCTION},
                          "nodes.reduction_rate");
    else
        fc_calibration_note(
            self, &(fc_parameter){.key = "nodes.reduction_rate", .advice = ASK_REDUCTION});
    if (copies && work.copy_Bps > 0)
        fc_parameters_add(
            parameters,
            (fc_parameter){.unit = FC_IN_BYTES_PER_S, .value = work.copy_Bps, .advice = ASK_MEMORY},
            "nodes.copy_rate");
    if (!reduces || work.cache_bytes == 0)
        return;
    fc_calibration_set_text(self, "nodes.cache.size",
                            fc_format_exact((double)work.cache_bytes).text);
    fc_parameters_add(
        parameters,
        (fc_parameter){.unit = FC_AS_FACTOR, .value = work.cache_speedup, .advice = ASK_REDUCTION},
        "nodes.cache.speedup");
}

void fc_calibrate_mpi(fc_calibration *self, const GPtrArray *curves, bool fits_internal,
                      bool fits_network)
{
    g_autoptr(fc_platform) platform =
        curves->len ? fc_calibration_platform(self, curves->pdata[0]) : NULL;
    if (!platform)
        return;
    bool reduces = false, copies = false, spans_nodes = false;
    double most_on_node = 1;
    g_auto(fc_trials) before = fc_calibration_trials(self, curves);
    for (guint i = 0; i < before.trials->len; i++) {
        const json_t *result = fc_trials_point(&before, i)->result;
        const fc_collective *collective = fc_curve_collective(fc_trials_at(&before, i)->curve);
        reduces |=
            collective && collective->before == FC_EVERYONE && collective->size != FC_SIZE_NONE;
        copies |= collective && collective->before == FC_ITS_OWNER && !collective->rooted;
        most_on_node = MAX(most_on_node, fc_json_get_number(result, "ranks") /
                                             fc_json_get_number(result, "nodes"));
        spans_nodes |= fc_json_get_number(result, "nodes") > 1;
    }
    const fc_node *node = &platform->node;
    /* With two ranks on a node, a limit of its memory cannot be told from one of their link. */
    bool uses_memory = most_on_node > 2 && !node->device_buffers;
    g_autoptr(GArray) parameters = fc_parameters_new();
    if (uses_memory)
        fc_parameters_add(
            parameters,
            (fc_parameter){.unit = FC_IN_BYTES_PER_S,
                           .value = node->memory_Bps > 0 ? node->memory_Bps : USUAL_MEMORY_Bps,
                           .advice = ASK_MEMORY},
            "nodes.memory_bandwidth");
    add_work(self, node, reduces, copies, parameters);
    if (fits_internal && most_on_node > 1)
        add_link(self, platform, true, parameters);
    if (fits_network && spans_nodes)
        add_link(self, platform, false, parameters);
    g_auto(fc_trials) trials = fc_calibration_trials(self, curves);
    fc_fit(self->diagnostics, &trials, parameters);
    /* A limit that the logs do not reach is left out. */
    fc_parameter *memory = uses_memory ? &g_array_index(parameters, fc_parameter, 0) : NULL;
    if (memory && !memory->is_determined && node->memory_Bps == 0)
        memory->value = 0;
    fc_calibration_adopt(self, parameters);
}
