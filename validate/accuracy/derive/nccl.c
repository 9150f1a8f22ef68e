/* Derives NCCL's typical costs from fitted platforms.
 *
 * A cost inside a node goes by the GPU's architecture. An architecture that no machine has gets its
 * estimate, times the median factor by which the other machines departed from theirs.
 *
 * A cost between nodes goes by the network's software. Two nodes of one machine show it less
 * surely, and machines differ more. So the estimate counts as one more machine. */
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "models/platform/platform.h"
#include "validate/accuracy/derive/derive.h"
#include "validate/calibrate/nccl_fit.h"

/* A prior must not be narrower than a few machines can justify. */
static const double LEAST_SPREAD = 1.3;

static const struct {
    const char *protocol, *algorithm, *sibling; /* the last stands in where no log ran the second */
} cases[] = {{"ll", "ring", "tree"},    {"ll", "tree", "ring"},     {"ll128", "ring", "tree"},
             {"ll128", "tree", "ring"}, {"simple", "ring", "tree"}, {"simple", "tree", "ring"},
             {"simple", "p2p", NULL},   {"simple", "nvls", NULL},   {"simple", "nvls-tree", NULL}};

typedef struct {
    const char *machine;
    fc_value *tree;
    fc_platform *platform;
} fitted;

typedef struct {
    fc_nccl_cost cost;
    const char *protocol, *algorithm;
} subject;

enum { ANY_GROUP = -1 };

static bool goes_by_architecture(subject of)
{
    return !fc_nccl_cost_is_networked(of.cost);
}

static int group_of(const fitted *one, subject of)
{
    return goes_by_architecture(of) ? (int)one->platform->node.device.architecture
                                    : (int)fc_network_stack_of(one->platform->link);
}

static double read_entry(const fc_value *costs, subject of, fc_architecture architecture)
{
    g_auto(fc_diagnostics) quiet = {0};
    const fc_key *key = fc_nccl_cost_key(of.cost);
    fc_nccl_case which = {of.protocol, of.algorithm, .architecture = architecture};
    return fc_read_quantity(&quiet, fc_nccl_select(&which, fc_value_get(costs, key->name)), NULL,
                            fc_key_parser(key), key->type == FC_KEY_FRACTION ? 1 : NAN);
}

static double estimate_of(const fitted *one, subject of, fc_architecture architecture)
{
    return read_entry(fc_value_get(one->platform->library.nccl, "costs"), of, architecture);
}

/* NAN unless the machine's logs showed the cost. */
static double value_of(const fitted *one, subject of)
{
    g_autofree char *key = g_strdup_printf("nccl.%s.%s.%s", fc_nccl_cost_key(of.cost)->name,
                                           of.protocol, of.algorithm);
    const fc_value *interval = fc_value_get(fc_value_at(one->tree, "calibration.intervals"), key);
    if (!interval || (g_str_has_prefix(interval->text, "undetermined") &&
                      !g_str_equal(interval->text, FC_ONLY_SUM_KNOWN) &&
                      !g_str_equal(interval->text, FC_LIMIT_UNKNOWN)))
        return NAN;
    return read_entry(one->platform->library.nccl_costs, of, FC_NO_GPU);
}

/* For each machine of a group that shows the cost, its logarithm, less that of its estimate if
 * `is_relative`. A machine's first platform counts. */
static GArray *gather(const GArray *all, subject of, int group, bool is_relative)
{
    GArray *logarithms = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        const fitted *one = &g_array_index(all, fitted, i);
        double value = value_of(one, of);
        if (is_relative)
            value /= estimate_of(one, of, one->platform->node.device.architecture);
        if (isnan(value) || (group != ANY_GROUP && group != group_of(one, of)) ||
            g_ptr_array_find(seen, one->machine, NULL))
            continue;
        g_ptr_array_add(seen, (char *)one->machine);
        g_array_append_vals(logarithms, &(double){log(value)}, 1);
    }
    return logarithms;
}

static double median_of(GArray *logarithms)
{
    return logarithms->len
               ? exp(gsl_stats_median((double *)(void *)logarithms->data, 1, logarithms->len))
               : NAN;
}

static double median_in(const GArray *all, subject of, int group, bool is_relative)
{
    g_autoptr(GArray) logarithms = of.algorithm ? gather(all, of, group, is_relative) : NULL;
    return logarithms ? median_of(logarithms) : NAN;
}

/* These two give NAN where the estimate should stay. Grouped sends start as a small ring does. */
static double typical_inside(const GArray *all, subject of, const char *sibling,
                             fc_architecture group)
{
    fc_key_type type = fc_nccl_cost_key(of.cost)->type;
    subject other = g_str_equal(of.algorithm, "p2p") && type == FC_KEY_TIME
                        ? (subject){of.cost, "ll", "ring"}
                        : (subject){of.cost, of.protocol, sibling};
    double own = median_in(all, of, (int)group, false);
    const double factors[] = {median_in(all, other, (int)group, true),
                              median_in(all, of, ANY_GROUP, true),
                              median_in(all, other, ANY_GROUP, true)};
    for (size_t i = 0; i < G_N_ELEMENTS(factors) && isnan(own); i++)
        own = factors[i] * estimate_of(&g_array_index(all, fitted, 0), of, group);
    return type == FC_KEY_FRACTION && own > 1 ? 1 : own;
}

/* A channel's rate under LL128 is that of the GPU's threads, and so is left to the architecture. A
 * fitted latency also takes up whatever else a step costs, so one machine's does not count.
 * LL's overhead makes times fall severalfold at a switch on some machines, which only a machine's
 * own logs may predict. Sockets are limited by the CPU, which says nothing of the share of another
 * wire. */
static double typical_between(const GArray *all, subject of, fc_network_stack group)
{
    g_autoptr(GArray) logarithms = gather(all, of, (int)group, false);
    bool is_of_channel = of.cost == FC_NCCL_NETWORK_CHANNEL_BANDWIDTH;
    if (logarithms->len < (of.cost == FC_NCCL_NETWORK_LATENCY ? 2 : 1) ||
        (of.cost == FC_NCCL_NETWORK_EFFICIENCY && group == FC_SOCKETS) ||
        (is_of_channel && g_str_equal(of.protocol, "ll128")) ||
        (of.cost == FC_NCCL_MESSAGE_OVERHEAD && g_str_equal(of.protocol, "ll")))
        return NAN;
    const fitted *any = &g_array_index(all, fitted, 0);
    double estimate = estimate_of(any, of, FC_HOPPER);
    if (isnan(estimate))
        estimate = estimate_of(any, (subject){FC_NCCL_CHANNEL_BANDWIDTH, of.protocol, of.algorithm},
                               FC_HOPPER);
    g_array_append_vals(logarithms, &(double){log(estimate)}, 1);
    return median_of(logarithms);
}

static void append_figure(GString *text, fc_nccl_cost cost, double value)
{
    fc_key_type type = fc_nccl_cost_key(cost)->type;
    g_string_append_printf(text, "%.3g%s",
                           value * (type == FC_KEY_TIME       ? 1e6
                                    : type == FC_KEY_FRACTION ? 100
                                                              : 1e-9),
                           type == FC_KEY_TIME       ? "us"
                           : type == FC_KEY_FRACTION ? "%"
                                                     : "GB/s");
}

/* "hopper: 5us, blackwell: 8us", or nothing. */
static GString *list_groups(const GArray *all, subject of, const char *sibling)
{
    GString *text = g_string_new(NULL);
    bool by_architecture = goes_by_architecture(of);
    int end = by_architecture ? FC_ARCHITECTURE_COUNT : FC_NETWORK_STACK_COUNT;
    for (int group = by_architecture ? FC_VOLTA : 0; group < end; group++) {
        double value = by_architecture ? typical_inside(all, of, sibling, (fc_architecture)group)
                                       : typical_between(all, of, (fc_network_stack)group);
        if (isnan(value))
            continue;
        g_string_append_printf(text, "%s%s: ", text->len ? ", " : "",
                               by_architecture ? fc_architecture_name((fc_architecture)group)
                                               : fc_network_stack_name((fc_network_stack)group));
        append_figure(text, of.cost, value);
    }
    return text;
}

/* With one GPU on a node, a ring's hop between nodes is as exposed as a tree's. */
static void append_cost(const GArray *all, fc_nccl_cost cost, GString *text)
{
    const char *protocol = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        subject of = {cost, cases[i].protocol, cases[i].algorithm};
        g_autoptr(GString) groups = list_groups(all, of, cases[i].sibling);
        if (groups->len == 0)
            continue;
        if (!protocol)
            g_string_append_printf(text, "  %s:\n", fc_nccl_cost_key(cost)->name);
        if (g_strcmp0(protocol, of.protocol) != 0)
            g_string_append_printf(text, "    %s:\n", of.protocol);
        protocol = of.protocol;
        if (cost == FC_NCCL_NETWORK_LATENCY && g_str_equal(of.algorithm, "ring")) {
            g_autoptr(GString) of_tree =
                list_groups(all, (subject){cost, protocol, "tree"}, "ring");
            g_string_append_printf(groups, ", lone-gpu: {%s}", of_tree->str);
        }
        g_string_append_printf(text, "      %s: {%s}\n", of.algorithm, groups->str);
    }
}

/* The standard deviation between machines, pooled over the cases. */
static double spread_of(const GArray *all, fc_nccl_cost cost)
{
    double squares = 0, freedom = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GArray) values =
            gather(all, (subject){cost, cases[i].protocol, cases[i].algorithm}, ANY_GROUP,
                   !fc_nccl_cost_is_networked(cost));
        if (values->len < 2)
            continue;
        squares += gsl_stats_tss((double *)(void *)values->data, 1, values->len);
        freedom += values->len - 1;
    }
    return freedom > 0 ? MAX(exp(sqrt(squares / freedom)), LEAST_SPREAD) : 1;
}

static void clear_fitted(void *memory)
{
    fitted *one = memory;
    fc_value_unref(one->tree);
    fc_platform_free(one->platform);
}

void fc_derive_nccl_costs(fc_diagnostics *diagnostics, char **paths, GString *costs,
                          GString *spreads)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(fitted));
    g_array_set_clear_func(all, clear_fitted);
    for (; *paths && fc_is_ok(diagnostics); paths++) {
        g_autoptr(fc_value) name = fc_value_scalar(*paths, FC_NOWHERE);
        fitted one = {fc_machine_of(*paths), fc_platform_resolve(diagnostics, name), NULL};
        if (fc_value_get(one.tree, "nccl"))
            one.platform = fc_platform_read(diagnostics, one.tree);
        if (one.platform)
            g_array_append_val(all, one);
        else
            clear_fitted(&one);
    }
    if (all->len == 0)
        return;
    g_string_append(costs, "nccl:\n");
    for (fc_nccl_cost cost = 0; cost < FC_NCCL_COST_COUNT; cost++) {
        append_cost(all, cost, costs);
        g_string_append_printf(spreads, "  %s: %.2f\n", fc_nccl_cost_key(cost)->name,
                               spread_of(all, cost));
    }
}
