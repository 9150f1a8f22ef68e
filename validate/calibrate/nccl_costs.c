/* Chooses which of NCCL's costs a fit varies, and what the cases that no log ran learn from it. */
#include <math.h>

#include "base/names.h"
#include "models/runtime/collective/dry_run.h"
#include "models/workload/collective/groups.h"
#include "validate/calibrate/nccl_fit.h"

#define ASK_ONE_NODE "nccl-tests on one node from 8 B up, on two GPUs and on all"
#define ASK_TWO_NODES                                                                              \
    "nccl-tests on two nodes from 8 B up, once with NCCL_ALGO=Ring and once with Tree"
#define ASK_FEWER_CHANNELS                                                                         \
    "nccl-tests on two nodes with other numbers of channels (NCCL_MIN_NCHANNELS), which tells a "  \
    "connection's limit from a NIC's"

/* A NIC that gets less than this share of its rate is held back by something. */
static const double SOUND_EFFICIENCY = 0.85;

/* One algorithm and protocol, with the costs that the platform has for it so far. */
typedef struct {
    const fc_algorithm *algorithm; /* NULL where NCCL does not run the call */
    const char *label, *protocol;  /* the protocol: "LL128", and "ll128" as in keys */
    double costs[FC_NCCL_COST_COUNT], spreads[FC_NCCL_COST_COUNT];
    int hops;      /* that a ring or grouped sends make one after another; else 0 */
    double wire_s; /* what the call takes on the NICs that it uses, at their full rate */
} nccl_case;

/* That of a trial or, given an `algorithm` and a `protocol`, of a call forced to them. */
static nccl_case case_of(const fc_point *point, const char *algorithm, const char *protocol)
{
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_value) workload = fc_value_ref(fc_value_get(point->scenario, "workload"));
    if (algorithm) {
        fc_value_set_text(&workload, "collective",
                          g_str_equal(algorithm, "nccl-p2p") ? "alltoall" : "allreduce",
                          FC_NOWHERE);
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
        return (nccl_case){0};
    g_autofree char *folded = fc_name_fold(plan->protocol);
    nccl_case self = {.algorithm = plan->method.algorithm,
                      .label = plan->protocol,
                      .protocol = g_intern_string(folded)};
    int nics = plan->layout->first_head[plan->nodes] * plan->layout->nics_per_rank;
    if (g_str_equal(self.algorithm->nccl, "ring") &&
        !fc_collectives[self.algorithm->collective].rooted)
        self.hops = (self.algorithm->collective == FC_ALLREDUCE ? 2 : 1) * (plan->call.ranks - 1);
    else
        self.hops = g_str_equal(self.algorithm->nccl, "p2p");
    if (!algorithm)
        self.wire_s = fc_plan_tally(plan).network_bytes / nics / fc_link_wire_rate(platform->link);
    memcpy(self.costs, plan->nccl_costs, sizeof self.costs);
    memcpy(self.spreads, platform->typical.nccl_spreads, sizeof self.spreads);
    return self;
}

static bool is_case(const nccl_case *self, const char *algorithms)
{
    return fc_name_index(self->algorithm->nccl, algorithms) >= 0;
}

static const char *key_of(const nccl_case *self, fc_nccl_cost cost)
{
    g_autofree char *key = g_strdup_printf("nccl.%s.%s.%s", fc_nccl_cost_key(cost)->name,
                                           self->protocol, self->algorithm->nccl);
    return g_intern_string(key);
}

static fc_parameter parameter_of(const nccl_case *self, fc_nccl_cost cost)
{
    fc_key_type type = fc_nccl_cost_key(cost)->type;
    return (fc_parameter){.key = key_of(self, cost),
                          .unit = type == FC_KEY_TIME       ? FC_IN_SECONDS
                                  : type == FC_KEY_FRACTION ? FC_AS_SHARE
                                                            : FC_IN_BYTES_PER_S,
                          .value = self->costs[cost],
                          .most = type == FC_KEY_FRACTION,
                          .typical_spread = self->spreads[cost],
                          .scope = {.protocol = self->label, .algorithm = self->algorithm->name},
                          .advice = fc_nccl_cost_is_networked(cost) ? ASK_TWO_NODES : ASK_ONE_NODE};
}

/* A long transfer that falls short of the wire may be limited by each connection or by the NIC, and
 * runs with one number of channels cannot tell which. The two differ where a larger job has more
 * connections on a NIC. So each case has only one of them: the NIC's under Simple, and a channel's
 * under LL and LL128, which spend their threads' time on flags. Only a lone pair of grouped sends
 * shows a connection apart from its NIC, and the latency apart from the cost of each peer.
 *
 * Inside a node LL128 always has all the channels. What it loses is put down to the link, since a
 * limit of each channel would wrongly slow the fewer channels of several nodes. */
static bool is_varied(const nccl_case *self, fc_nccl_cost cost)
{
    bool is_simple = g_str_equal(self->protocol, "simple"),
         has_one_peer = self->algorithm->collective == FC_SENDRECV;
    switch (cost) {
    case FC_NCCL_CHANNEL_BANDWIDTH:
        return !g_str_equal(self->protocol, "ll128");
    case FC_NCCL_COPY_BANDWIDTH:
        return is_case(self, "ring p2p nvls");
    case FC_NCCL_NETWORK_LATENCY:
        return !is_case(self, "p2p") || has_one_peer;
    case FC_NCCL_NETWORK_EFFICIENCY:
        return is_simple;
    case FC_NCCL_NETWORK_CHANNEL_BANDWIDTH:
        return !is_simple || has_one_peer;
    default:
        return true;
    }
}

/* A cost that is none, as on a platform that names no GPU, cannot be started from. */
static bool is_usable(double value)
{
    return value > 0 && isfinite(value);
}

static void add_case(GArray *parameters, const nccl_case *self, fc_nccl_part part)
{
    for (fc_nccl_cost cost = 0; cost < FC_NCCL_COST_COUNT; cost++)
        if (fc_nccl_cost_is_networked(cost) == (part == FC_BETWEEN_NODES) &&
            is_varied(self, cost) && is_usable(self->costs[cost]))
            fc_parameters_add(parameters, parameter_of(self, cost), "%s", key_of(self, cost));
}

/* Whether the time of a curve's largest sizes grows in proportion to them. */
static bool ends_at_steady_rate(const fc_curve *curve)
{
    guint count = curve->samples->len;
    fc_sample last = fc_curve_sample(curve, count - 1),
              before = fc_curve_sample(curve, MAX(count, 2) - 2);
    return last.bytes > before.bytes &&
           last.time_s / before.time_s > 0.9 * (double)last.bytes / (double)before.bytes;
}

/* The share of its NICs' rate that a curve's largest size attained bounds their efficiency from
 * below. If that size is bound by a rate, the efficiency also starts there, since one that is not
 * the bottleneck has no slope for the search to follow. */
static void bound_efficiency(const fc_calibration *self, const fc_curve *curve, bool is_start,
                             GArray *parameters)
{
    g_auto(fc_diagnostics) quiet = {0};
    g_auto(fc_trials) largest = fc_trials_new();
    fc_trials_add(&quiet, &largest, curve, self->platform, self->settings, INFINITY);
    guint last = largest.trials->len - 1;
    nccl_case one =
        fc_is_ok(&quiet) ? case_of(fc_trials_point(&largest, last), NULL, NULL) : (nccl_case){0};
    fc_parameter *efficiency =
        one.algorithm ? fc_parameters_find(parameters, key_of(&one, FC_NCCL_NETWORK_EFFICIENCY))
                      : NULL;
    if (!efficiency || one.algorithm->collective == FC_SENDRECV)
        return;
    double attained = MIN(one.wire_s / fc_trials_at(&largest, last)->sample.time_s, 1);
    if (!is_start) {
        efficiency->value = MAX(efficiency->value, attained);
        efficiency->low = MAX(efficiency->low, attained);
        efficiency->high = efficiency->high > attained ? efficiency->high : 1;
    } else if (attained < SOUND_EFFICIENCY * efficiency->value && ends_at_steady_rate(curve)) {
        efficiency->value = attained;
        efficiency->typical_spread = 0;
    }
}

/* A rank that exchanges data with only two others can run far ahead in a loop. */
static void keep_whole_loop(const fc_trials *trials, guint index, const nccl_case *self)
{
    if (self->algorithm->collective == FC_SENDRECV)
        fc_value_set_text(&fc_trials_point(trials, index)->scenario, "tolerance", "0", FC_NOWHERE);
}

static bool belongs_to_nic(fc_nccl_cost cost)
{
    return cost == FC_NCCL_NETWORK_EFFICIENCY || cost == FC_NCCL_MESSAGE_OVERHEAD;
}

/* Gives a case that no log ran what the fit found for a related one. A time changes by as much as
 * the other's did, and a rate in the same proportion. A NIC's efficiency is the same for both, and
 * its costs also replace those that the logs left undetermined. */
static void carry(GArray *parameters, const nccl_case *from, const nccl_case *to, fc_nccl_cost cost,
                  const char *origin)
{
    const fc_parameter *found = fc_parameters_find(parameters, key_of(from, cost));
    if (!found || !is_usable(to->costs[cost]) || !is_usable(found->value))
        return;
    fc_parameter other = parameter_of(to, cost);
    fc_parameter *own = fc_parameters_find(parameters, other.key);
    if (own && !own->is_determined && !own->origin && found->is_determined &&
        belongs_to_nic(cost)) {
        own->value = found->value;
        own->origin = origin;
    }
    double start = from->costs[cost];
    other.value = other.unit == FC_IN_SECONDS
                      ? MAX(other.value + found->value - start, MIN(other.value, found->value))
                      : other.value * found->value / start;
    other.value = cost == FC_NCCL_NETWORK_EFFICIENCY ? found->value : other.value;
    other.value = other.most > 0 ? MIN(other.value, other.most) : other.value;
    other.origin = origin;
    other.typical_spread = 0;
    fc_parameters_add(parameters, other, "%s", other.key);
}

/* The logs may show only rings while a larger run uses trees, or the reverse, and NVLSTree crosses
 * the network as a tree does. The share of a NIC's rate holds for every protocol. A small tree
 * shows best how long a lone message takes, which grouped sends need to know. */
static void carry_over(const fc_point *point, GArray *parameters)
{
    static const char *const protocols[] = {"simple", "ll", "ll128"};
    nccl_case rings[3], trees[3], nvls_tree = case_of(point, "nccl-nvls-tree", "simple");
    for (size_t i = 0; i < G_N_ELEMENTS(protocols); i++) {
        rings[i] = case_of(point, "nccl-ring", protocols[i]);
        trees[i] = case_of(point, "nccl-tree", protocols[i]);
        if (!rings[i].algorithm || !trees[i].algorithm)
            return;
        for (fc_nccl_cost cost = 0; cost < FC_NCCL_COST_COUNT; cost++) {
            if (cost == FC_NCCL_COPY_BANDWIDTH)
                continue;
            carry(parameters, &rings[i], &trees[i], cost, "undetermined; after the ring's");
            carry(parameters, &trees[i], &rings[i], cost, "undetermined; after the tree's");
        }
        carry(parameters, &rings[0], &rings[i], FC_NCCL_NETWORK_EFFICIENCY,
              "undetermined; after Simple's");
        carry(parameters, &trees[0], &trees[i], FC_NCCL_NETWORK_EFFICIENCY,
              "undetermined; after Simple's");
    }
    nccl_case sends = case_of(point, "nccl-p2p", "simple");
    if (sends.algorithm)
        carry(parameters, &rings[1], &sends, FC_NCCL_LAUNCH, "undetermined; after the ring's");
    if (sends.algorithm)
        carry(parameters, &trees[1], &sends, FC_NCCL_NETWORK_LATENCY,
              "undetermined; after the tree's");
    for (fc_nccl_cost cost = FC_NCCL_NETWORK_LATENCY;
         nvls_tree.algorithm && cost < FC_NCCL_COST_COUNT; cost++)
        carry(parameters, &trees[0], &nvls_tree, cost, "undetermined; after the tree's");
}

/* A protocol that the logs never ran keeps its typical costs, and the report says so. */
static void note_unseen(const fc_point *point, fc_nccl_part part, GArray *parameters)
{
    static const char *const protocols[] = {"ll", "ll128", "simple"};
    fc_nccl_cost first = part == FC_BETWEEN_NODES ? FC_NCCL_NETWORK_LATENCY : FC_NCCL_LAUNCH;
    for (size_t i = 0; i < G_N_ELEMENTS(protocols); i++) {
        nccl_case ring = case_of(point, "nccl-ring", protocols[i]);
        if (!ring.algorithm)
            continue;
        fc_parameter unseen = parameter_of(&ring, first);
        unseen.value = unseen.typical_spread = 0;
        unseen.origin = "undetermined; no log ran this ring or tree";
        fc_parameters_add(parameters, unseen, "%s", unseen.key);
    }
}

/* Only calls with different numbers of hops separate the launch time from a hop's latency. */
static bool have_same_hops(const GPtrArray *curves)
{
    bool same = true;
    for (guint i = 1; i < curves->len; i++)
        same &= fc_curve_ranks(curves->pdata[i]) == fc_curve_ranks(curves->pdata[0]) &&
                fc_curve_collective(curves->pdata[i]) == fc_curve_collective(curves->pdata[0]);
    return same;
}

/* The logs then show only the sum, which is divided between the two as it was at the start. */
static void divide_sum(const nccl_case *self, GArray *parameters)
{
    fc_parameter *launch = fc_parameters_find(parameters, key_of(self, FC_NCCL_LAUNCH)),
                 *hop = fc_parameters_find(parameters, key_of(self, FC_NCCL_INTERNAL_LATENCY));
    if (!launch || !hop || launch->origin)
        return;
    launch->is_determined = hop->is_determined = false;
    if (self->hops == 0)
        return;
    double start_s = self->costs[FC_NCCL_LAUNCH],
           start_hop_s = self->costs[FC_NCCL_INTERNAL_LATENCY],
           factor =
               (launch->value + self->hops * hop->value) / (start_s + self->hops * start_hop_s);
    launch->value = factor * start_s;
    hop->value = factor * start_hop_s;
    launch->origin = hop->origin = FC_ONLY_SUM_KNOWN;
}

/* The search's interval knows nothing of the explanation that it was not offered. */
static void mark_unknown_limits(GArray *parameters)
{
    for (guint i = 0; i < parameters->len; i++) {
        fc_parameter *one = &g_array_index(parameters, fc_parameter, i);
        if (one->unit == FC_AS_SHARE && one->is_determined && one->value < SOUND_EFFICIENCY) {
            one->is_determined = false;
            one->origin = FC_LIMIT_UNKNOWN;
            one->advice = ASK_FEWER_CHANNELS;
        }
    }
}

fc_nccl_fit fc_fit_nccl_costs(const fc_calibration *self, const GPtrArray *curves,
                              fc_nccl_part part, bool rough)
{
    fc_nccl_fit fit = {fc_parameters_new(), INFINITY};
    g_auto(fc_trials) trials = fc_calibration_quick_trials(self, curves);
    g_autoptr(GArray) cases = g_array_new(FALSE, FALSE, sizeof(nccl_case));
    for (guint i = trials.trials->len; i-- > 0;) {
        nccl_case one = case_of(fc_trials_point(&trials, i), NULL, NULL);
        if (!one.algorithm)
            continue;
        g_array_append_val(cases, one);
        add_case(fit.parameters, &one, part);
        keep_whole_loop(&trials, i, &one);
    }
    for (guint i = 0; i < curves->len; i++)
        bound_efficiency(self, curves->pdata[i], true, fit.parameters);
    fit.misfit = fc_fit_sparingly(self->diagnostics, &trials, fit.parameters);
    if (rough || fit.parameters->len == 0 || !fc_is_ok(self->diagnostics))
        return fit;
    for (guint i = 0; i < curves->len; i++)
        bound_efficiency(self, curves->pdata[i], false, fit.parameters);
    for (guint i = 0; part == FC_INSIDE_NODES && i < cases->len; i++)
        if (have_same_hops(curves) || is_case(&g_array_index(cases, nccl_case, i), "p2p"))
            divide_sum(&g_array_index(cases, nccl_case, i), fit.parameters);
    const fc_point *largest = fc_trials_point(&trials, trials.trials->len - 1);
    carry_over(largest, fit.parameters);
    if (part == FC_BETWEEN_NODES)
        mark_unknown_limits(fit.parameters);
    if (!g_str_equal(fc_json_get_text(largest->result, "algorithm"), "nccl-p2p"))
        note_unseen(largest, part, fit.parameters);
    return fit;
}
