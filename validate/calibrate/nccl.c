/* Fits NCCL's costs, for each protocol and algorithm that it chose in the logs: those inside a node
 * to the runs on one node, and then those of the network to the others. */
#include "base/names.h"
#include "models/workload/collective/groups.h"
#include "validate/calibrate/stage.h"

#define ASK_ONE_NODE "nccl-tests on one node from 8 B up, on two GPUs and on all"
#define ASK_TWO_NODES                                                                              \
    "nccl-tests on two nodes from 8 B up, once with NCCL_ALGO=Ring and once with Tree"

/* The gain in chi-squared that shows NCCL to have gone without LL128 between nodes. */
static const double CLEAR_GAIN = 10;

static const char *const protocols[] = {"ll", "ll128", "simple"};

/* The costs that NCCL's present estimates give a trial's collective call. */
typedef struct {
    const fc_algorithm *algorithm; /* NULL where NCCL does not run it */
    const char *label, *protocol;  /* the protocol: "LL128", and "ll128" as in keys */
    double launch_s;
    fc_nccl_hop inside, between;
    double inside_Bps, nic_Bps; /* the most that the links give a channel */
} call_costs;

/* Given an `algorithm` and a `protocol`, these are instead the costs of an allreduce forced to
 * them. */
static call_costs costs_of(const fc_point *point, const char *algorithm, const char *protocol)
{
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_value) workload = fc_value_ref(fc_value_get(point->scenario, "workload"));
    if (algorithm) {
        fc_value_set_text(&workload, "collective", "allreduce", FC_NOWHERE);
        fc_value_set_text(&workload, "algorithm", algorithm, FC_NOWHERE);
        fc_value_set_text(&workload, "protocol", protocol, FC_NOWHERE);
    }
    g_autoptr(fc_platform) platform = fc_platform_read(&quiet, point->platform);
    g_autoptr(fc_placement) placement =
        fc_placement_read(&quiet, point->scenario, platform,
                          (int)fc_json_get_number(point->result, "ranks"), point->seed);
    g_autoptr(fc_plan) plan = fc_first_group_plan(
        &quiet, workload,
        &(fc_environment){.platform = platform, .placement = placement, .seed = point->seed});
    if (!plan || !plan->protocol || plan->call.ranks == 1)
        return (call_costs){0};
    g_autofree char *folded = fc_name_fold(plan->protocol);
    return (call_costs){plan->method.algorithm,
                        plan->protocol,
                        g_intern_string(folded),
                        plan->launch_s,
                        plan->inside,
                        plan->between,
                        fc_profile_payload_rate(&plan->profiles.internal) / plan->method.channels,
                        fc_link_payload_rate(platform->link)};
}

static void add(GArray *parameters, const call_costs *call, const char *name,
                fc_parameter parameter)
{
    parameter.scope = (fc_scope){.protocol = call->label, .algorithm = call->algorithm->name};
    fc_parameters_add(parameters, parameter, "nccl.%s.%s.%s", name, call->protocol,
                      call->algorithm->nccl);
}

static bool is_ring_or_tree(const call_costs *call)
{
    return fc_name_index(call->algorithm->nccl, "ring tree") >= 0;
}

static void add_inside(GArray *parameters, const call_costs *call)
{
    add(parameters, call, "launch",
        (fc_parameter){.value = call->launch_s, .advice = ASK_ONE_NODE});
    add(parameters, call, "internal_latency",
        (fc_parameter){.value = call->inside.latency_s, .advice = ASK_ONE_NODE});
    add(parameters, call, "channel_bandwidth",
        (fc_parameter){.unit = FC_IN_BYTES_PER_S,
                       .value = MIN(call->inside.channel_Bps,
                                    (is_ring_or_tree(call) ? 2 : 1) * call->inside_Bps),
                       .advice = ASK_ONE_NODE});
    add(parameters, call, "internal_efficiency",
        (fc_parameter){.unit = FC_AS_SHARE,
                       .value = call->inside.efficiency,
                       .most = 1,
                       .advice = ASK_ONE_NODE});
}

static void add_between(GArray *parameters, const call_costs *call)
{
    add(parameters, call, "network_latency",
        (fc_parameter){.value = call->between.latency_s, .advice = ASK_TWO_NODES});
    add(parameters, call, "network_channel_bandwidth",
        (fc_parameter){.unit = FC_IN_BYTES_PER_S,
                       .value = MIN(call->between.channel_Bps, call->nic_Bps),
                       .advice = ASK_TWO_NODES});
    add(parameters, call, "network_efficiency",
        (fc_parameter){.unit = FC_AS_SHARE,
                       .value = call->between.efficiency,
                       .most = 1,
                       .advice = ASK_TWO_NODES});
}

typedef void parameter_adder(GArray *parameters, const call_costs *call);

/* The logs may show only rings while a larger run uses trees, or the reverse. The algorithm that
 * was not seen gets the other's fitted rates, and its latencies change by as much as the other's
 * did. */
static void carry_over(const fc_point *point, parameter_adder *add_some, GArray *parameters)
{
    static const char *const algorithms[] = {"nccl-ring", "nccl-tree"};
    guint fitted = parameters->len;
    for (size_t i = 0; i < G_N_ELEMENTS(protocols) * G_N_ELEMENTS(algorithms); i++) {
        call_costs from = costs_of(point, algorithms[i % 2], protocols[i / 2]),
                   to = costs_of(point, algorithms[1 - i % 2], protocols[i / 2]);
        if (!from.algorithm || !to.algorithm)
            continue;
        g_autoptr(GArray) seen = fc_parameters_new();
        g_autoptr(GArray) unseen = fc_parameters_new();
        add_some(seen, &from);
        add_some(unseen, &to);
        for (guint j = 0; j < seen->len * fitted; j++) {
            fc_parameter start = g_array_index(seen, fc_parameter, j / fitted),
                         other = g_array_index(unseen, fc_parameter, j / fitted),
                         found = g_array_index(parameters, fc_parameter, j % fitted);
            if (found.key != start.key || fc_parameters_find(parameters, other.key))
                continue;
            other.value = found.unit == FC_IN_SECONDS ? MAX(other.value + found.value - start.value,
                                                            MIN(other.value, found.value))
                                                      : found.value;
            other.origin =
                i % 2 ? "undetermined; after the tree's" : "undetermined; after the ring's";
            g_array_append_val(parameters, other);
        }
    }
}

/* A protocol that the logs never ran keeps its estimates, and the report says so. */
static void note_unseen(const fc_point *point, parameter_adder *add_some, GArray *parameters)
{
    for (size_t i = 0; i < G_N_ELEMENTS(protocols); i++) {
        call_costs call = costs_of(point, "nccl-ring", protocols[i]);
        guint known = parameters->len;
        if (call.algorithm)
            add_some(parameters, &call);
        g_array_set_size(parameters, MIN(parameters->len, known + 1));
        if (parameters->len > known) {
            g_array_index(parameters, fc_parameter, known).value = 0;
            g_array_index(parameters, fc_parameter, known).origin =
                "undetermined; no log ran this ring or tree";
        }
    }
}

/* Fits the parameters that `add_some` adds, and returns the misfit. Starting values are taken from
 * the largest sizes first, since those use all the channels. */
static double fit_some(const fc_calibration *self, const GPtrArray *curves,
                       parameter_adder *add_some, GArray *parameters)
{
    g_auto(fc_trials) trials = fc_calibration_quick_trials(self, curves);
    for (guint i = trials.trials->len; i-- > 0;) {
        call_costs call = costs_of(fc_trials_point(&trials, i), NULL, NULL);
        if (call.algorithm)
            add_some(parameters, &call);
    }
    double misfit = fc_fit(self->diagnostics, &trials, parameters);
    if (parameters->len && fc_is_ok(self->diagnostics)) {
        carry_over(fc_trials_point(&trials, trials.trials->len - 1), add_some, parameters);
        note_unseen(fc_trials_point(&trials, trials.trials->len - 1), add_some, parameters);
    }
    return misfit;
}

/* NCCL uses LL128 between nodes only where a GPU and its NIC are under one PCIe switch, which no
 * log says. But without LL128 the protocols change at other sizes, which the times do show. So this
 * fits both cases, and takes the one without LL128 if it is clearly better. */
static void fit_between(fc_calibration *self, const GPtrArray *curves)
{
    g_autoptr(GArray) with = fc_parameters_new();
    g_autoptr(GArray) without = fc_parameters_new();
    g_autoptr(fc_platform) platform = fc_calibration_platform(self, curves->pdata[0]);
    double misfit = fit_some(self, curves, add_between, with);
    bool is_open = false;
    for (guint i = 0; platform && i < with->len; i++)
        is_open |= g_array_index(with, fc_parameter, i).value > 0 &&
                   strstr(g_array_index(with, fc_parameter, i).key, ".ll128.") &&
                   !fc_value_get(platform->library.nccl_costs, "network_ll128");
    g_autoptr(fc_value) before = fc_value_ref(self->platform);
    if (is_open) {
        fc_calibration_set_text(self, "nccl.network_ll128", "false");
        double other = fit_some(self, curves, add_between, without);
        if (other < misfit - CLEAR_GAIN) {
            fc_warn(
                self->diagnostics, FC_NOWHERE,
                "NCCL seems not to use LL128 between these nodes, so nccl.network_ll128 is false");
            fc_calibration_adopt(self, without);
            return;
        }
    }
    fc_value_unref(self->platform);
    self->platform = g_steal_pointer(&before);
    fc_calibration_adopt(self, with);
}

/* Only calls with different numbers of hops separate the launch time from a hop's latency. If all
 * the curves have the same ranks and collective, only the sum is known, so both are marked
 * undetermined. */
static void mark_inseparable(const GPtrArray *curves, GArray *parameters)
{
    for (guint i = 1; i < curves->len; i++)
        if (fc_curve_ranks(curves->pdata[i]) != fc_curve_ranks(curves->pdata[0]) ||
            fc_curve_collective(curves->pdata[i]) != fc_curve_collective(curves->pdata[0]))
            return;
    for (guint i = 0; i < parameters->len; i++) {
        fc_parameter *one = &g_array_index(parameters, fc_parameter, i);
        one->is_determined &= one->unit != FC_IN_SECONDS;
    }
}

/* `fitted_on` records the hardware of an earlier fit. Costs that are fitted again belong to the
 * present hardware, so their record is removed. */
static void forget_hardware(fc_calibration *self, bool fits_inside, bool fits_between)
{
    if (fits_inside) {
        fc_calibration_set(self, "nccl.fitted_on.internal_bandwidth", NULL);
        fc_calibration_set(self, "nccl.fitted_on.internal_latency", NULL);
        fc_calibration_set(self, "nccl.fitted_on.reduction_rate", NULL);
    }
    if (fits_between) {
        fc_calibration_set(self, "nccl.fitted_on.network_bandwidth", NULL);
        fc_calibration_set(self, "nccl.fitted_on.gap", NULL);
    }
}

void fc_calibrate_nccl(fc_calibration *self, const GPtrArray *curves)
{
    g_autoptr(fc_platform) platform = fc_calibration_platform(self, curves->pdata[0]);
    const fc_link *internal = platform ? platform->node.internal : NULL;
    if (internal && fc_name_equal(internal->family, "memory") && !platform->node.device.is_gpu)
        fc_fail(self->diagnostics, ((const fc_curve *)curves->pdata[0])->at,
                "NCCL ran on GPUs, and the platform has none; give it nodes.device and "
                "nodes.internal, or calibrate on all the logs at once without --platform");
    g_autoptr(GPtrArray) inside = g_ptr_array_new();
    g_autoptr(GPtrArray) between = g_ptr_array_new();
    for (guint i = 0; i < curves->len; i++)
        g_ptr_array_add(fc_curve_nodes(curves->pdata[i]) == 1 ? inside : between, curves->pdata[i]);
    forget_hardware(self, inside->len, between->len);
    g_autoptr(GArray) parameters = fc_parameters_new();
    fit_some(self, inside, add_inside, parameters);
    mark_inseparable(inside, parameters);
    fc_calibration_adopt(self, parameters);
    if (between->len)
        fit_between(self, between);
}
