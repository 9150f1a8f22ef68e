/* Declares and reads a platform's `nccl`. */
#include "models/platform/nccl_keys.h"

#include "base/limits.h"
#include "base/names.h"
#include "models/collective/registry.h"
#include "models/platform/nccl_hardware.h"

#define COST(unit)                                                                                 \
    .type_text = unit " or mapping", .schema = "{'type': ['string', 'number', 'object']}"
static const fc_key cost_rows[] = {
    {"launch", FC_KEY_TIME, COST("time"), .meaning = "The time before a call's first message"},
    {"internal_latency", FC_KEY_TIME, COST("time"),
     .meaning = "The latency of a hop inside a node"},
    {"channel_bandwidth", FC_KEY_BANDWIDTH, COST("bandwidth"),
     .meaning = "The most that one channel moves. Under NVLS it counts for each head"},
    {"internal_efficiency", FC_KEY_FRACTION, COST("share"),
     .meaning = "The share of the rate of the link inside a node that NCCL attains"},
    {"copy_bandwidth", FC_KEY_BANDWIDTH, COST("bandwidth"),
     .meaning = "The rate at which a channel copies between NCCL's buffers and the program's"},
    {"network_latency", FC_KEY_TIME, COST("time"),
     .meaning =
         "The latency of a hop between nodes, on top of the link's own latency and overheads"},
    {"network_channel_bandwidth", FC_KEY_BANDWIDTH, COST("bandwidth"),
     .default_text = "`channel_bandwidth`, or less for grouped sends",
     .meaning = "The most that one channel moves between nodes"},
    {"network_efficiency", FC_KEY_FRACTION, COST("share"),
     .meaning = "The share of the network link's rate that NCCL attains"},
    {"message_overhead", FC_KEY_TIME, COST("time"),
     .meaning = "The time that NCCL's proxy thread spends on each message of a NIC. In an "
                "all-to-all it is paid for each peer"},
    {0}};
const fc_key_table fc_nccl_cost_keys = {
    "nccl_costs", "NCCL's costs", cost_rows,
    .summary = "[NCCL's costs](nccl.md#costs). Each is one figure, or a mapping by "
               "[case](nccl.md#cases)."};

static const fc_key graph_rows[] = {
    {"channels", FC_KEY_INT, FC_FIELD(fc_nccl_graph, channels), .required = "8", .least = 1,
     .most = FC_MOST_CHANNELS, .meaning = "The channels that the search found: `nChannels`"},
    {"inside", FC_KEY_NUMBER, FC_FIELD(fc_nccl_graph, inside), .required = "48",
     .meaning = "The first figure of `bw`, in GB/s"},
    {"between", FC_KEY_NUMBER, FC_FIELD(fc_nccl_graph, between), .required = "24",
     .meaning = "The second figure of `bw`, in GB/s"},
    {0}};
static const fc_key_table graph_keys = {"nccl_graph", "a graph", graph_rows,
                                        .summary = "One `Pattern` line of NCCL's debug output."};

static const fc_key search_rows[] = {
    {"ranks_per_node", FC_KEY_INT, FC_FIELD(fc_nccl_search, ranks_per_node), .required = "8",
     .least = 1, .meaning = "The communicators that it applies to have this many ranks on a node"},
    {"spans_nodes", FC_KEY_BOOL, "true", FC_FIELD(fc_nccl_search, spans_nodes),
     .meaning = "Whether they have several nodes"},
    {"ring", FC_KEY_MAPPING, FC_FIELD(fc_nccl_search, ring), .table = &graph_keys,
     .meaning = "The graph of the rings"},
    {"tree", FC_KEY_MAPPING, FC_FIELD(fc_nccl_search, tree), .table = &graph_keys,
     .meaning = "The graph of the trees"},
    {"plain_tree", FC_KEY_BOOL, "false", FC_FIELD(fc_nccl_search, has_plain_tree),
     .meaning = "Whether that graph has the pattern 3, in which one GPU serves both child nodes"},
    {"nvls", FC_KEY_MAPPING, FC_FIELD(fc_nccl_search, nvls), .table = &graph_keys,
     .meaning = "The graph of NVLS, whose channels are its heads"},
    {"channels", FC_KEY_INT, FC_FIELD(fc_nccl_search, channels), .least = 1,
     .most = FC_MOST_CHANNELS, .default_text = "from `ring`",
     .meaning = "The channels that a large call uses"},
    {0}};
static const fc_key_table search_keys = {
    "nccl_search", "an item of graphs", search_rows,
    .summary = "What NCCL's [search](nccl.md#channels) found on a real node."};

static const fc_key choice_rows[] = {
    {"collective", FC_KEY_TEXT, FC_FIELD(fc_nccl_choice, collective), .required = "allreduce",
     .list_choices = fc_collective_names, .meaning = "The call"},
    {"nodes", FC_KEY_INT, FC_FIELD(fc_nccl_choice, nodes), .required = "2", .least = 1,
     .meaning = "Its nodes as NCCL counts them, with a scale-up domain as one"},
    {"ranks", FC_KEY_INT, FC_FIELD(fc_nccl_choice, ranks), .required = "16", .least = 1,
     .meaning = "Its ranks"},
    {"from", FC_KEY_SIZE, "0", FC_FIELD(fc_nccl_choice, from_bytes),
     .meaning = "Its least size, with all P blocks"},
    {"to", FC_KEY_SIZE, FC_FIELD(fc_nccl_choice, to_bytes), .default_text = "no limit",
     .meaning = "Its largest size"},
    {"algorithm", FC_KEY_TEXT, FC_FIELD(fc_nccl_choice, algorithm), .required = "ring",
     .choices = FC_NCCL_ALGORITHM_NAMES, .meaning = "The algorithm that NCCL runs"},
    {"protocol", FC_KEY_CHOICE, "simple", FC_FIELD(fc_nccl_choice, protocol),
     .choices = FC_NCCL_PROTOCOL_NAMES, .meaning = "Its protocol"},
    {"channels", FC_KEY_INT, FC_FIELD(fc_nccl_choice, channels), .least = 1,
     .most = FC_MOST_CHANNELS, .default_text = "NCCL's choice", .meaning = "Its channels"},
    {0}};
static const fc_key_table choice_keys = {
    "nccl_choice", "an item of choices", choice_rows,
    .summary = "A choice that takes the place of NCCL's own, as a tuner plugin's does."};

static const fc_key setup_rows[] = {
    {"algorithms", FC_KEY_TEXT, .shape = FC_ONE_OR_LIST, .choices = FC_NCCL_ALGORITHM_NAMES,
     .default_text = "all",
     .meaning = "What NCCL may choose from, as with `NCCL_ALGO`. A call that has none of them "
                "runs a ring"},
    {"protocols", FC_KEY_TEXT, .shape = FC_ONE_OR_LIST, .choices = FC_NCCL_PROTOCOL_NAMES,
     .default_text = "all that are safe", .meaning = "The same for `NCCL_PROTO`"},
    {"network_ll128", FC_KEY_BOOL, .default_text = "[by the node](nccl.md#what-may-run)",
     .meaning = "Whether NCCL may choose LL128 between nodes. The real one does not when a GPU and "
                "its NIC are not under one PCIe switch"},
    {"collnet", FC_KEY_BOOL, "false", FC_FIELD(fc_nccl_setup, has_collnet),
     .meaning = "Whether NCCL may choose to reduce in the switches of `network.sharp`, as with "
                "`NCCL_COLLNET_ENABLE=1` and its plugin"},
    {"min_channels", FC_KEY_INT, "1", FC_FIELD(fc_nccl_setup, least_channels), .least = 1,
     .most = FC_MOST_CHANNELS, .meaning = "As `NCCL_MIN_NCHANNELS`"},
    {"max_channels", FC_KEY_INT, "64", FC_FIELD(fc_nccl_setup, most_channels), .least = 1,
     .most = FC_MOST_CHANNELS, .meaning = "As `NCCL_MAX_NCHANNELS`"},
    {"graphs", FC_KEY_MAPPING, .shape = FC_LIST_ONLY, .table = &search_keys,
     .default_text = "computed", .meaning = "The outcomes of NCCL's search, where logs show them"},
    {"choices", FC_KEY_MAPPING, .shape = FC_LIST_ONLY, .table = &choice_keys,
     .meaning = "What NCCL runs for certain calls. The first item that matches counts"},
    {0}};
static const fc_key_table setup_keys = {.rows = setup_rows};

static const fc_key rows[] = {
    {FC_INCLUDE(fc_nccl_cost_keys)},
    {FC_INCLUDE(setup_keys)},
    {"fitted_on", FC_KEY_MAPPING, .table = &fc_nccl_hardware_keys,
     .meaning = "The hardware that these costs include, where that is not the platform's"},
    {0}};
const fc_key_table fc_nccl_keys = {
    "nccl", "nccl", rows,
    .summary = "[NCCL's costs](nccl.md#costs), and how NCCL is set up. Each cost is one figure, or "
               "a mapping by [case](nccl.md#cases). One that is not given has its typical value."};

void fc_nccl_check_costs(fc_diagnostics *diagnostics, const fc_value *map)
{
    for (const fc_key *key = cost_rows; key->name; key++)
        fc_nccl_check_cases(diagnostics, fc_value_get(map, key->name));
}

/* A bit for each name of a list, which may also be one text with commas. All bits without one. */
static unsigned read_names(fc_diagnostics *diagnostics, const fc_value *list, const char *what,
                           const char *known)
{
    unsigned bits = 0;
    for (guint i = 0; i < fc_value_count(list); i++) {
        const fc_value *item = fc_value_item(list, i);
        g_auto(GStrv) names = g_strsplit(fc_read_text(diagnostics, item, NULL, ""), ",", -1);
        for (char **name = names; *name; name++) {
            g_autoptr(fc_value) one = fc_value_scalar(g_strstrip(*name), item->at);
            int index = fc_name_index(one->text, known);
            if (index < 0)
                fc_fail_unknown(diagnostics, one, what, known);
            else
                bits |= 1U << index;
        }
    }
    if (list && !bits)
        fc_fail(diagnostics, list->at, "name at least one %s of: %s", what, known);
    return list ? bits : UINT_MAX;
}

static fc_nccl_search read_search(fc_diagnostics *diagnostics, const fc_value *map)
{
    fc_nccl_search search = {0};
    fc_keys_read(diagnostics, map, &search_keys, &search);
    const fc_nccl_graph graphs[] = {search.ring, search.tree, search.nvls};
    for (size_t i = 0; i < G_N_ELEMENTS(graphs); i++)
        if (graphs[i].channels && !(graphs[i].inside > 0 && graphs[i].between > 0))
            fc_fail(diagnostics, map->at, "the bandwidths of a graph are above 0");
    return search;
}

static fc_nccl_choice read_choice(fc_diagnostics *diagnostics, const fc_value *map)
{
    fc_nccl_choice choice = {.to_bytes = UINT64_MAX};
    const fc_collective *collective =
        fc_keys_read(diagnostics, map, &choice_keys, &choice)
            ? fc_collective_read(diagnostics, fc_value_get(map, "collective"))
            : NULL;
    if (!collective)
        return choice;
    choice.collective = collective->name;
    const fc_algorithm *algorithm =
        fc_algorithm_of_nccl(fc_collective_id_of(collective), choice.algorithm);
    if (!algorithm)
        fc_fail(diagnostics, fc_value_get(map, "algorithm")->at,
                "NCCL has no %s for %s; 'fabricast list algorithms' has its algorithms",
                choice.algorithm, collective->name);
    else if (choice.protocol != fc_name_index("simple", FC_NCCL_PROTOCOL_NAMES) &&
             !fc_algorithm_has_protocols(algorithm))
        fc_fail(diagnostics, map->at, "%s has only the protocol simple", algorithm->name);
    return choice;
}

void fc_nccl_setup_read(fc_diagnostics *diagnostics, const fc_value *map, fc_nccl_setup *setup)
{
    *setup = (fc_nccl_setup){.searches = g_array_new(FALSE, FALSE, sizeof(fc_nccl_search)),
                             .choices = g_array_new(FALSE, FALSE, sizeof(fc_nccl_choice))};
    if (!fc_keys_check(diagnostics, map, &fc_nccl_keys))
        return;
    fc_nccl_check_costs(diagnostics, map);
    fc_keys_fill(diagnostics, map, &setup_keys, setup);
    fc_read_bool(diagnostics, map, "network_ll128", true);
    setup->algorithms = read_names(diagnostics, fc_value_get(map, "algorithms"), "algorithm",
                                   FC_NCCL_ALGORITHM_NAMES);
    setup->protocols =
        read_names(diagnostics, fc_value_get(map, "protocols"), "protocol", FC_NCCL_PROTOCOL_NAMES);
    const fc_value *searches = fc_read_list(diagnostics, map, "graphs"),
                   *choices = fc_read_list(diagnostics, map, "choices");
    for (guint i = 0; i < fc_value_count(searches) && fc_is_ok(diagnostics); i++) {
        fc_nccl_search search = read_search(diagnostics, fc_value_item(searches, i));
        g_array_append_val(setup->searches, search);
    }
    for (guint i = 0; i < fc_value_count(choices) && fc_is_ok(diagnostics); i++) {
        fc_nccl_choice choice = read_choice(diagnostics, fc_value_item(choices, i));
        g_array_append_val(setup->choices, choice);
    }
}

void fc_nccl_setup_clear(fc_nccl_setup *setup)
{
    g_clear_pointer(&setup->searches, g_array_unref);
    g_clear_pointer(&setup->choices, g_array_unref);
}
