/* Fits to MPI collectives what no point-to-point log has shown: the links, each with an eager and a
 * rendezvous range, the costs of a full node, and the rates of reducing and copying. */
#include <gsl/gsl_statistics_double.h>

#include "validate/calibrate/stage.h"

#define ASK_INSIDE "a ping-pong and a stream inside one node (mpirun -np 2 fabricast-measure)"
#define ASK_BETWEEN "a ping-pong and a stream between two nodes (osu_latency and osu_bw)"
#define ASK_REDUCTION "an allreduce and an allgather on one node, up to 64 MiB"
#define ASK_FULL_NODE "a small all-to-all on all the ranks of one node"
#define ASK_COLLECTIVES                                                                            \
    "an allreduce and an all-to-all on two full nodes (osu_allreduce and osu_alltoall), for the "  \
    "costs of a full node"
#define ASK_MEMORY "a large allgather on all the ranks of one node"

/* Without typical costs, the fit starts from these estimates for a two-socket server. */
static const double USUAL_MEMORY_Bps = 50e9;
static const double USUAL_BUSY_OVERHEAD_S = 100e-9;
/* Streams of several pairs showed gaps of 7 to 30 ns on the measured InfiniBand and RoCE NICs. */
static const double USUAL_GAP_S = 20e-9;
/* Of a prior's logarithm. A handful of machines cannot show that a cost varies less. */
static const double LEAST_SPREAD = 0.6;
static const double SOME_TIME_S = 50e-9; /* in place of a cost of zero, which has no logarithm */

/* The prior of a parameter that starts from a typical cost. */
static double spread_of(const fc_platform *platform, fc_typical_cost cost)
{
    bool applies = platform->typical.is_on && !platform->node.device_buffers;
    return applies ? MAX(platform->typical.spreads[cost], LEAST_SPREAD) : 0;
}

/* The sizes from which the link's fitted ranges apply. Returns their number. */
static int choose_ranges(const fc_link *link, uint64_t *from_bytes)
{
    int count = 0;
    from_bytes[count++] = 0;
    bool has_inline = link->eager_limit_bytes >= FC_INLINE_BYTES &&
                      fc_link_range_of(link, FC_INLINE_BYTES) != &link->ranges[0];
    if (has_inline)
        from_bytes[count++] = FC_INLINE_BYTES;
    /* A narrower range would have too few measured sizes. */
    if (has_inline && link->eager_limit_bytes / 2 > FC_PIPELINED_BYTES)
        from_bytes[count++] = FC_PIPELINED_BYTES;
    if (link->eager_limit_bytes < UINT64_MAX)
        from_bytes[count++] = link->eager_limit_bytes + 1;
    return count;
}

static void add_link(fc_calibration *self, const fc_platform *platform, bool is_internal,
                     GArray *parameters)
{
    const fc_link *link = is_internal ? platform->node.internal : platform->link;
    const char *key = fc_calibration_open_link(self, platform, is_internal),
               *advice = is_internal ? ASK_INSIDE : ASK_BETWEEN;
    bool is_typical = link->is_built_in && !link->over_sockets && !link->has_ranges_from_zero;
    double latency_spread = spread_of(platform, is_internal ? FC_TYPICAL_SHM_LATENCY
                                                            : FC_TYPICAL_LATENCY_FACTOR),
           overhead_spread = spread_of(platform, FC_TYPICAL_OVERHEAD_FACTOR),
           copying_spread = spread_of(platform, is_internal ? FC_TYPICAL_SHM_PER_BYTE
                                                            : FC_TYPICAL_EAGER_OVERHEAD_PER_BYTE);
    g_autoptr(fc_value) list = fc_value_new(FC_LIST, FC_NOWHERE);
    uint64_t from_bytes[4];
    for (int i = 0, count = choose_ranges(link, from_bytes); i < count; i++) {
        const fc_link_range *costs = fc_link_range_of(link, from_bytes[i]);
        bool is_copied = costs->overhead_s_per_byte > 0;
        struct {
            const char *name;
            fc_parameter start;
        } unknowns[] = {
            {"latency",
             {.value = MAX(costs->latency_s, SOME_TIME_S), .typical_spread = latency_spread}},
            {"overhead",
             {.value = MAX(costs->send_overhead_s, SOME_TIME_S),
              .typical_spread = overhead_spread}},
            {is_copied ? "overhead_per_byte" : "bandwidth",
             is_copied ? (fc_parameter){.unit = FC_IN_SECONDS_PER_BYTE,
                                        .value = costs->overhead_s_per_byte,
                                        .typical_spread = copying_spread}
                       : (fc_parameter){.unit = FC_IN_BYTES_PER_S,
                                        .value = costs->bandwidth_Bps,
                                        .most = 0.999 * link->bandwidth_Bps}}};
        for (size_t j = 0; j < G_N_ELEMENTS(unknowns); j++) {
            fc_parameter start = unknowns[j].start;
            start.from_bytes = from_bytes[i];
            start.advice = advice;
            start.typical_spread *= is_typical;
            fc_parameters_add(parameters, start, "%s.ranges.%d.%s", key, i, unknowns[j].name);
        }
        fc_value *item = NULL;
        fc_value_set_text(&item, "from", fc_format_exact((double)from_bytes[i]).text, FC_NOWHERE);
        if (costs->latency_s_per_byte > 0)
            fc_value_set_text(
                &item, "latency_per_byte",
                fc_parameter_text(FC_IN_SECONDS_PER_BYTE, costs->latency_s_per_byte).text,
                FC_NOWHERE);
        fc_value_append(list, NULL, item);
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

/* The logarithm of the size at which a curve's time for a byte rises most, or 0 if it never rises
 * by LEAST_RISE. Below LEAST_BYTES a rise is more likely a change of protocol. */
static double find_knee(const fc_trials *trials, guint first, guint end)
{
    static const double LEAST_RISE = 1.4, LEAST_BYTES = 256 << 10, MOST_BYTES = 32 << 20;
    double knee = 0, most = LEAST_RISE;
    for (guint i = first + 1; i < end; i++) {
        double low = fc_json_get_number(fc_trials_point(trials, i - 1)->result, "total_bytes"),
               high = fc_json_get_number(fc_trials_point(trials, i)->result, "total_bytes");
        if (low < LEAST_BYTES || low > MOST_BYTES || high <= low)
            continue;
        double rise = fc_trials_at(trials, i)->sample.time_s /
                      fc_trials_at(trials, i - 1)->sample.time_s * low / high;
        knee = rise > most ? log(low * high) / 2 : knee;
        most = MAX(most, rise);
    }
    return knee;
}

/* Where the logs show data falling out of the caches, smaller calls get a bandwidth of their own.
 */
static void add_caches(fc_calibration *self, const fc_platform *platform, const fc_trials *trials,
                       GArray *parameters)
{
    g_autofree double *knees = g_new(double, trials->trials->len);
    size_t count = 0;
    for (guint first = 0, end = 0; first < trials->trials->len; first = end) {
        end = fc_trials_end_of_curve(trials, first);
        knees[count] = find_knee(trials, first, end);
        count += knees[count] > 0;
    }
    if (count == 0) {
        fc_calibration_set_text(self, "nodes.cache_per_rank", "0");
        return;
    }
    fc_calibration_set_text(self, "nodes.cache_per_rank",
                            fc_format_exact(round(exp(gsl_stats_median(knees, 1, count)))).text);
    fc_parameters_add(
        parameters,
        (fc_parameter){.unit = FC_IN_BYTES_PER_S,
                       .value = platform->node.cached_Bps > 0 ? platform->node.cached_Bps
                                                              : 2 * USUAL_MEMORY_Bps,
                       .typical_spread = spread_of(platform, FC_TYPICAL_MEMORY_PER_CORE),
                       .advice = ASK_MEMORY},
        "nodes.cached_bandwidth");
}

/* Whether streams of several pairs have shown the NIC's gap already. */
static bool has_gap_in_ranges(const fc_calibration *self)
{
    for (size_t i = 0; i < json_array_size(self->parameters); i++)
        if (g_str_has_suffix(fc_json_get_text(json_array_get(self->parameters, i), "key"), ".gap"))
            return true;
    return false;
}

static void raise_to(fc_parameter *parameter, double least)
{
    if (parameter && parameter->value < least) {
        parameter->value = least;
        parameter->is_determined = false;
    }
}

/* A cache that comes out slower than the memory has only stood in for some other cost. */
static void keep_caches_faster(GArray *parameters)
{
    const fc_parameter *memory = fc_parameters_find(parameters, "nodes.memory_bandwidth");
    raise_to(fc_parameters_find(parameters, "nodes.cached_bandwidth"), memory ? memory->value : 0);
    raise_to(fc_parameters_find(parameters, "nodes.cache.speedup"), 1);
}

/* Pairs of ranks on idle nodes are the best case, so a fit on them alone predicts too little. */
static void ask_for_collectives(fc_calibration *self)
{
    fc_calibration_note(self,
                        &(fc_parameter){.key = "nodes.busy_overhead", .advice = ASK_COLLECTIVES});
}

void fc_calibrate_mpi(fc_calibration *self, const GPtrArray *curves, bool fits_internal,
                      bool fits_network)
{
    if (curves->len == 0)
        ask_for_collectives(self);
    g_autoptr(fc_platform) platform =
        curves->len ? fc_calibration_platform(self, curves->pdata[0]) : NULL;
    if (!platform)
        return;
    bool packs = false, reduces = false, copies = false, spans_nodes = false;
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
        packs |= collective == &fc_collectives[FC_ALLTOALL] &&
                 !g_strcmp0(fc_json_get_text(result, "algorithm"), "bruck");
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
                           .typical_spread = spread_of(platform, FC_TYPICAL_MEMORY_PER_CORE),
                           .advice = ASK_MEMORY},
            "nodes.memory_bandwidth");
    /* It can be told from a link's own overhead only if a ping-pong has shown that link. */
    if (uses_memory && (!fits_internal || (spans_nodes && !fits_network)))
        fc_parameters_add(
            parameters,
            (fc_parameter){.value = node->busy_overhead_s > 0 ? node->busy_overhead_s
                                                              : USUAL_BUSY_OVERHEAD_S,
                           .typical_spread = spread_of(platform, FC_TYPICAL_BUSY_OVERHEAD),
                           .advice = ASK_FULL_NODE},
            "nodes.busy_overhead");
    if (uses_memory)
        add_caches(self, platform, &before, parameters);
    add_work(self, node, reduces, copies, parameters);
    if (packs && node->work.copy_overhead_s > 0)
        fc_parameters_add(
            parameters,
            (fc_parameter){.value = node->work.copy_overhead_s, .advice = ASK_FULL_NODE},
            "nodes.copy_overhead");
    if (fits_internal && most_on_node > 1)
        add_link(self, platform, true, parameters);
    if (fits_network && spans_nodes)
        add_link(self, platform, false, parameters);
    if (spans_nodes && most_on_node > 2 && !has_gap_in_ranges(self))
        fc_parameters_add(
            parameters,
            (fc_parameter){.value = MAX(platform->link->own.gap_s, USUAL_GAP_S),
                           .typical_spread = platform->typical.is_on ? LEAST_SPREAD : 0,
                           .advice = FC_ASK_PAIRS},
            "network.link.gap");
    for (guint i = 0; i < parameters->len; i++) {
        fc_parameter *one = &g_array_index(parameters, fc_parameter, i);
        one->scope.spans_nodes = g_str_has_prefix(one->key, "network.");
    }
    fc_fit_to_collectives(self, curves, parameters);
    keep_caches_faster(parameters);
    fc_calibration_adopt(self, parameters);
}
