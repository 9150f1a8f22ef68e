/* Gives a platform what NCCL's debug lines say of its machine: the path to the network, the
 * variables, the outcome of the search for channels, and the choice at each size. */
#include "base/names.h"
#include "models/collective/registry.h"
#include "validate/calibrate/nccl_fit.h"
#include "validate/readers/nccl_debug.h"

/* The communicator that a curve ran on, as NCCL sees it. Both counts are 0 if it cannot run. */
typedef struct {
    int nodes, ranks;
} communicator;

static communicator communicator_of(const fc_calibration *self, const fc_curve *curve)
{
    g_auto(fc_diagnostics) quiet = {0};
    g_auto(fc_trials) trials = fc_trials_new();
    fc_trials_add(&quiet, &trials, curve, self->platform, self->settings, INFINITY);
    const json_t *result = trials.study->len ? fc_study_point(trials.study, 0)->result : NULL;
    return result
               ? (communicator){fc_result_domains(result), (int)fc_json_get_number(result, "ranks")}
               : (communicator){0};
}

bool fc_curve_missed_fast_path(const fc_curve *curve, const fc_curve *other)
{
    const fc_nccl_debug *own = curve->debug, *better = other->debug;
    if (!own || !better || fc_curve_nodes(curve) == 1 || fc_curve_nodes(other) == 1)
        return false;
    return (own->has_mnnvl == FC_LOGGED_NO && better->has_mnnvl == FC_LOGGED_YES) ||
           (own->uses_sockets == FC_LOGGED_YES && better->uses_sockets == FC_LOGGED_NO) ||
           (own->has_gpudirect == FC_LOGGED_NO && better->has_gpudirect == FC_LOGGED_YES);
}

static void adopt(fc_calibration *self, const fc_curve *curve, const char *finding, const char *key,
                  const char *value)
{
    fc_warn(self->diagnostics, (fc_position){curve->at.source, 0, 0},
            "NCCL's debug lines show %s, so %s is %s", finding, key, value);
    fc_calibration_set_text(self, key, value);
}

static void adopt_network_path(fc_calibration *self, const fc_curve *curve,
                               const fc_platform *platform)
{
    const fc_nccl_debug *debug = curve->debug;
    bool uses_sockets = debug->uses_sockets == FC_LOGGED_YES || platform->link->over_sockets;
    if (uses_sockets && !platform->link->over_sockets)
        adopt(self, curve, "sockets in place of RDMA", "network.transport",
              fc_name_equal(platform->link->family, "infiniband") ? "ipoib" : "tcp");
    if (!uses_sockets && debug->has_gpudirect == FC_LOGGED_NO && !platform->node.staged &&
        (platform->node.pcie || platform->node.device.pcie))
        adopt(self, curve, "no GPUDirect", "nodes.gpudirect", "false");
    if (debug->has_gpudirect == FC_LOGGED_YES && platform->node.staged)
        adopt(self, curve, "GPUDirect", "nodes.gpudirect", "true");
    if (debug->has_ll128 && !debug->protocols)
        fc_calibration_set_text(self, "nccl.network_ll128",
                                debug->has_ll128 == FC_LOGGED_YES ? "true" : "false");
}

static void adopt_domain(fc_calibration *self, const fc_curve *curve)
{
    g_autoptr(fc_platform) platform = fc_calibration_platform(self, curve);
    if (platform && platform->node.domain_size > 1 && curve->debug->has_mnnvl == FC_LOGGED_NO &&
        fc_curve_nodes(curve) > 1)
        adopt(self, curve, "no NVLink between the hosts", "nodes.domain_size", "1");
}

static void adopt_node(fc_calibration *self, const fc_curve *curve, communicator group)
{
    const fc_nccl_debug *debug = curve->debug;
    g_autoptr(fc_platform) platform = fc_calibration_platform(self, curve);
    if (!platform)
        return;
    if (group.nodes > 1)
        adopt_network_path(self, curve, platform);
    if (debug->has_nvls == FC_LOGGED_NO && debug->enables_nvls != FC_LOGGED_NO &&
        platform->node.nvls && group.ranks > 2 * group.nodes)
        adopt(self, curve, "no NVLS", "nodes.nvls", "false");
    if (debug->host && platform->node.device.is_gpu)
        fc_calibration_set_text(self, "nodes.host", debug->host);
}

static void set_number(fc_value **map, const char *key, double number)
{
    fc_value_set_text(map, key, fc_format_exact(number).text, FC_NOWHERE);
}

static void set_graph(fc_value **item, const char *key, fc_nccl_graph graph)
{
    g_autoptr(fc_value) map = NULL;
    if (!graph.channels)
        return;
    set_number(&map, "channels", graph.channels);
    set_number(&map, "inside", graph.inside);
    set_number(&map, "between", graph.between);
    fc_value_set(item, key, map);
}

static bool limits_channels(const fc_nccl_debug *debug)
{
    return debug->least_channels || debug->most_channels;
}

/* An item of `nccl.graphs`, or NULL. The count of channels in use is left out where a variable may
 * have set it. */
static fc_value *describe_search(const fc_nccl_debug *debug, communicator group)
{
    fc_nccl_search search = debug->search;
    fc_value *item = NULL;
    search.channels = limits_channels(debug) ? 0 : search.channels;
    if (!search.ring.channels && !search.channels)
        return NULL;
    set_number(&item, "ranks_per_node", fc_divide_up(group.ranks, group.nodes));
    fc_value_set_text(&item, "spans_nodes", group.nodes > 1 ? "true" : "false", FC_NOWHERE);
    set_graph(&item, "ring", search.ring);
    set_graph(&item, "tree", search.tree);
    set_graph(&item, "nvls", search.nvls);
    if (search.has_plain_tree)
        fc_value_set_text(&item, "plain_tree", "true", FC_NOWHERE);
    if (search.channels)
        set_number(&item, "channels", search.channels);
    return item;
}

static int compare_sizes(const void *first, const void *second)
{
    const fc_logged_call *a = first, *b = second;
    return (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

/* The logged calls of the curve's collective that Fabricast can run, by their total sizes. */
static GArray *list_calls(const fc_curve *curve, int ranks)
{
    const fc_collective *collective = fc_curve_collective(curve);
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(fc_logged_call));
    for (guint i = 0; collective && i < curve->debug->calls->len; i++) {
        fc_logged_call call = g_array_index(curve->debug->calls, fc_logged_call, i);
        const fc_algorithm *algorithm =
            fc_algorithm_of_nccl(fc_collective_id_of(collective), call.algorithm.text);
        if (!algorithm || (call.collective && call.collective != collective) ||
            (!fc_algorithm_has_protocols(algorithm) && !g_str_equal(call.protocol.text, "simple")))
            continue;
        if (call.is_one_block && collective->size == FC_SIZE_BLOCK)
            call.bytes *= (uint64_t)ranks;
        g_array_append_val(calls, call);
    }
    g_array_sort(calls, compare_sizes);
    return calls;
}

static bool is_same_choice(const fc_logged_call *a, const fc_logged_call *b)
{
    return g_str_equal(a->algorithm.text, b->algorithm.text) &&
           g_str_equal(a->protocol.text, b->protocol.text) && a->channels == b->channels;
}

/* Appends an item of `nccl.choices` for each run of sizes that have the same choice. Sizes between
 * two runs are left to NCCL's rules. */
static void describe_choices(const fc_curve *curve, communicator group, fc_value *list)
{
    g_autoptr(GArray) calls = list_calls(curve, group.ranks);
    for (guint first = 0, last = 0; first < calls->len; first = ++last) {
        const fc_logged_call *call = &g_array_index(calls, fc_logged_call, first);
        while (last + 1 < calls->len && is_same_choice(call, call + (last + 1 - first)))
            last++;
        fc_value *item = NULL;
        fc_value_set_text(&item, "collective", fc_curve_collective(curve)->name, FC_NOWHERE);
        set_number(&item, "nodes", group.nodes);
        set_number(&item, "ranks", group.ranks);
        set_number(&item, "from", (double)call->bytes);
        set_number(&item, "to", (double)g_array_index(calls, fc_logged_call, last).bytes);
        fc_value_set_text(&item, "algorithm", call->algorithm.text, FC_NOWHERE);
        fc_value_set_text(&item, "protocol", call->protocol.text, FC_NOWHERE);
        if (call->channels)
            set_number(&item, "channels", call->channels);
        fc_value_append(list, NULL, item);
    }
}

static bool has_item(const fc_value *list, const fc_value *item)
{
    g_autofree char *wanted = fc_value_text(item);
    bool found = false;
    for (guint i = 0; i < fc_value_count(list) && !found; i++) {
        g_autofree char *text = fc_value_text(fc_value_item(list, i));
        found = g_str_equal(text, wanted);
    }
    return found;
}

/* Puts the new items before the platform's own, since the first that matches counts. */
static void prepend_items(fc_calibration *self, const fc_value *nccl, const char *name,
                          const fc_value *items)
{
    g_autoptr(fc_value) list = fc_value_new(FC_LIST, FC_NOWHERE);
    const fc_value *sources[] = {items, fc_value_get(nccl, name)};
    for (size_t source = 0; source < G_N_ELEMENTS(sources); source++)
        for (guint i = 0; i < fc_value_count(sources[source]); i++)
            if (!has_item(list, fc_value_item(sources[source], i)))
                fc_value_append(list, NULL, fc_value_ref(fc_value_item(sources[source], i)));
    g_autofree char *key = g_strconcat("nccl.", name, NULL);
    if (fc_value_count(items))
        fc_calibration_set(self, key, list);
}

/* A variable that every run had belongs to the machine. Returns whether the curve has no other. */
static bool shares_variables(const fc_curve *curve, const GPtrArray *curves, const char *only)
{
    for (guint i = 0; i < fc_value_count(curve->variables); i++) {
        const char *key = fc_value_key(curve->variables, i)->text;
        for (guint k = 0; (!only || g_str_equal(only, key)) && k < curves->len; k++) {
            const fc_curve *other = curves->pdata[k];
            const fc_collective *collective = fc_curve_collective(other);
            const fc_value *value = fc_value_get(other->variables, key);
            bool has_choice =
                collective && fc_algorithm_of_nccl(fc_collective_id_of(collective), "ring");
            if (has_choice &&
                (!value || !g_str_equal(value->text, fc_value_item(curve->variables, i)->text)))
                return false;
        }
    }
    return true;
}

static void adopt_variables(fc_calibration *self, const fc_curve *curve, const GPtrArray *curves)
{
    for (guint i = 0; i < fc_value_count(curve->variables); i++) {
        const char *key = fc_value_key(curve->variables, i)->text;
        if (!fc_calibration_states(self, key) && shares_variables(curve, curves, key))
            adopt(self, curve, "a variable that every run had", key,
                  fc_value_item(curve->variables, i)->text);
    }
}

void fc_adopt_logged_setup(fc_calibration *self, const GPtrArray *curves)
{
    g_autoptr(fc_value) graphs = fc_value_new(FC_LIST, FC_NOWHERE);
    g_autoptr(fc_value) choices = fc_value_new(FC_LIST, FC_NOWHERE);
    for (guint i = 0; i < curves->len && fc_is_ok(self->diagnostics); i++) {
        const fc_curve *curve = curves->pdata[i];
        if (!curve->debug || !curve->debug->process)
            continue;
        adopt_domain(self, curve);
        communicator group = communicator_of(self, curve);
        if (!group.nodes)
            continue;
        adopt_node(self, curve, group);
        adopt_variables(self, curve, curves);
        fc_value *search = describe_search(curve->debug, group);
        if (search)
            fc_value_append(graphs, NULL, search);
        if (!fc_curve_forces_algorithm(curve) && !fc_curve_metadata(curve, "protocol") &&
            shares_variables(curve, curves, NULL))
            describe_choices(curve, group, choices);
    }
    g_autoptr(fc_platform) platform = fc_calibration_platform(self, curves->pdata[0]);
    if (!platform)
        return;
    prepend_items(self, platform->library.nccl_costs, "graphs", graphs);
    prepend_items(self, platform->library.nccl_costs, "choices", choices);
}
