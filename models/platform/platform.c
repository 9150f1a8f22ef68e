/* Reads a platform file. */
#include "models/platform/platform.h"

#include "base/catalogue.h"
#include "base/limits.h"
#include "base/names.h"
#include "models/platform/adjust.h"
#include "models/platform/network.h"
#include "models/platform/override.h"
#include "models/platform/prices.h"

enum { LONGEST_CHAIN = 16 };

static const fc_key calibration_rows[] = {
    {"sources", FC_KEY_ANY,
     .meaning = "Each log, with the `part` of the machine that it shows, the fit's error on it, "
                "and a digest of its figures, by which `validate` recognises it under any name. "
                "Calibrating again replaces the logs of the stages that run"},
    {"shortfalls", FC_KEY_ANY,
     .meaning = "Where the logs stay below the hardware's [ceilings](calibration.md#ceilings)"},
    {"intervals", FC_KEY_ANY, .meaning = "Each parameter's 95% interval, or `undetermined`"},
    {"uncertainty", FC_KEY_ANY,
     .meaning = "For the parameters that are uncertain together: the `spread` of each, as a factor "
                "of one standard deviation, and its strongest correlations with the others"},
    {"measure_next", FC_KEY_ANY,
     .meaning =
         "The measurements that would narrow the ranges and determine the remaining parameters"},
    {0}};
static const fc_key_table calibration_keys = {
    "calibration", "calibration", calibration_rows,
    .summary = "The record that `fabricast calibrate` leaves in a fitted platform."};

/* The workloads own the tables of `training` and `md`, and check those keys when they use them. */
static const fc_key platform_rows[] = {
    {"name", FC_KEY_TEXT, FC_FIELD(fc_platform, name), .default_text = "the file's name",
     .meaning = "The platform's label in results"},
    {FC_INCLUDE(fc_file_keys)},
    {"extends", FC_KEY_TEXT,
     .meaning = "Another platform, by name or file, whose keys this one overrides"},
    {"nodes", FC_KEY_MAPPING, .table = &fc_node_keys,
     .meaning = "How many nodes there are, and what is in each"},
    {"network", FC_KEY_MAPPING, .table = &fc_network_keys, .default_text = "required",
     .meaning = "What joins the nodes"},
    {FC_INCLUDE(fc_buffers_keys)},
    {"library", FC_KEY_MAPPING, .table = &fc_library_keys,
     .meaning = "The [library](libraries.md) whose rules choose the algorithms"},
    {"libraries", FC_KEY_MAPPING, .shape = FC_BY_NAME, .table = &fc_library_settings_keys,
     .meaning = "Settings that apply only under one library"},
    {"nccl", FC_KEY_MAPPING, .table = &fc_nccl_keys,
     .meaning = "NCCL's costs, and how it is set up"},
    {"typical", FC_KEY_MAPPING, .table = &fc_typical_keys,
     .default_text = "`measured-clusters`; with a `calibration`, `none`",
     .meaning = "The costs of MPI and NCCL that apply where the platform gives none"},
    {"faults", FC_KEY_MAPPING, .shape = FC_LIST_ONLY, .table = &fc_fault_keys,
     .meaning = "Slow or failed cables, switches and ranks"},
    {"noise", FC_KEY_MAPPING, .table = &fc_noise_keys, .meaning = "Seeded random variation"},
    {"training", FC_KEY_MAPPING, .shape = FC_LIST_ONLY,
     .meaning = "[Profiles](training.md#profiles) of training jobs on this machine"},
    {"md", FC_KEY_MAPPING,
     .meaning = "The calibrated [molecular system](molecular-dynamics.md#calibration)"},
    {"primitives", FC_KEY_MAPPING, .shape = FC_LIST_ONLY, .table = &fc_primitive_keys,
     .meaning = "Measured [curves of collectives](programs.md#primitives)"},
    {"corrections", FC_KEY_MAPPING, .shape = FC_LIST_ONLY, .table = &fc_correction_keys,
     .meaning = "Factors on the times of measured collectives"},
    {"calibration", FC_KEY_MAPPING, .table = &calibration_keys, .meaning = "The record of a fit"},
    {"adjust", FC_KEY_MAPPING, .table = &fc_adjust_keys,
     .meaning = "Factors on the bandwidths and latencies, to ask what a change would do"},
    {"prices", FC_KEY_MAPPING, .table = &fc_price_keys,
     .meaning = "What the parts cost, for [planning](planning.md)"},
    {0}};
const fc_key_table fc_platform_keys = {
    "platform", "a platform", platform_rows,
    .summary =
        "A machine: the top level of a platform file. [Platforms](platforms.md) has examples."};

/* Under the link model primitives, a scenario adds one key that no file may have. */
static const fc_key priced_rows[] = {
    {FC_INCLUDE(fc_platform_keys)}, {.name = FC_PRIMITIVES_IN_USE}, {0}};
static const fc_key_table priced_keys = {.what = "a platform", .rows = priced_rows};

/* Appends the hardware keys of a user's file to `overrides`. A preset is not a user's file, and a
 * file with its own `primitives` describes the machine on which those were measured. */
static void note_overrides(const fc_value *own, fc_value *overrides)
{
    if (!own->at.source || fc_catalogue_has_written(FC_PLATFORM_FOLDER, own) ||
        fc_value_get(own, "primitives"))
        return;
    for (guint i = 0; i < fc_value_count(own); i++)
        if (fc_name_index(fc_value_key(own, i)->text, "nodes network nccl adjust") >= 0)
            fc_value_append(overrides, fc_value_ref(fc_value_key(own, i)),
                            fc_value_ref(fc_value_item(own, i)));
}

static fc_value *resolve(fc_diagnostics *diagnostics, const fc_value *value, int depth,
                         fc_value *overrides)
{
    g_autoptr(fc_value) own =
        value->kind == FC_SCALAR
            ? fc_catalogue_load(diagnostics, FC_PLATFORM_FOLDER, value, "platform")
            : fc_value_ref(value);
    fc_read_version(diagnostics, own);
    if (fc_value_get(own, "workload"))
        fc_fail(diagnostics, own->at, "this is a scenario, and a platform is needed here");
    if (!own || !fc_keys_check(diagnostics, own, &fc_platform_keys))
        return NULL;
    const fc_value *parent_name = fc_read_scalar(diagnostics, own, "extends");
    if (parent_name && depth == LONGEST_CHAIN)
        fc_fail(diagnostics, parent_name->at, "the platform '%s' extends itself",
                parent_name->text);
    g_autoptr(fc_value) parent = parent_name && fc_is_ok(diagnostics)
                                     ? resolve(diagnostics, parent_name, depth + 1, overrides)
                                     : NULL;
    if (!fc_is_ok(diagnostics))
        return NULL;
    if (parent && overrides)
        note_overrides(own, overrides);
    if (!fc_value_get(own, "name") && (value->text || !parent)) {
        g_autofree char *name = value->text ? fc_catalogue_name_of(own) : g_strdup("custom");
        fc_value_set_text(&own, "name", name, own->at);
    }
    fc_value_set(&parent, "description", NULL);
    fc_value_set(&own, "extends", NULL);
    fc_value *merged = fc_value_merge(parent, own);
    fc_override_follow(diagnostics, parent, own, &merged);
    fc_override_libraries(diagnostics, parent, own, &merged);
    return merged;
}

fc_value *fc_platform_resolve(fc_diagnostics *diagnostics, const fc_value *value)
{
    return resolve(diagnostics, value, 0, NULL);
}

fc_value *fc_platform_resolve_noting(fc_diagnostics *diagnostics, const fc_value *value,
                                     fc_value *overrides)
{
    return resolve(diagnostics, value, 0, overrides);
}

/* Copies the subtree under `key`. `in_costs` is set below a cost of NCCL's, where a plain value is
 * short for {else: value}. */
static fc_value *detach(const fc_value *value, const char *key, bool in_costs)
{
    if (value->text) {
        g_autofree char *path = fc_value_path(value);
        bool is_file = fc_name_index(key, "preset link uplink global_link transport internal pcie "
                                          "device library rules_file prices typical") >= 0 &&
                       strpbrk(value->text, "./") && g_file_test(path, G_FILE_TEST_IS_REGULAR);
        g_autofree char *whole = is_file ? g_canonicalize_filename(path, NULL) : NULL;
        return fc_value_scalar(whole ? whole : value->text, FC_NOWHERE);
    }
    fc_value *copy = fc_value_new(value->kind, FC_NOWHERE);
    for (guint i = 0; i < fc_value_count(value); i++) {
        const char *own = value->keys ? fc_value_key(value, i)->text : key;
        if (!*own) {
            own = in_costs ? "else" : fc_name_equal(key, "topology") ? "kind" : "preset";
            if (fc_value_get(value, own)) /* the explicit key overrides the name */
                continue;
        }
        fc_value_append(copy, value->keys ? fc_value_scalar(own, FC_NOWHERE) : NULL,
                        detach(fc_value_item(value, i), own,
                               in_costs || fc_keys_find(&fc_nccl_cost_keys, own) ||
                                   fc_name_equal(own, "constants")));
    }
    return copy;
}

fc_value *fc_platform_detach(const fc_value *tree)
{
    g_autoptr(fc_value) version = NULL;
    fc_value_set_text(&version, "version", "1", FC_NOWHERE);
    g_autoptr(fc_value) versioned = fc_value_merge(version, tree);
    return detach(versioned, "", false);
}

fc_platform *fc_platform_read(fc_diagnostics *diagnostics, const fc_value *tree)
{
    const fc_value *nodes = fc_value_get(tree, "nodes");
    fc_read_version(diagnostics, tree);
    fc_keys_check(diagnostics, tree,
                  fc_value_get(tree, FC_PRIMITIVES_IN_USE) ? &priced_keys : &fc_platform_keys);
    fc_keys_check(diagnostics, fc_value_get(tree, "calibration"), &calibration_keys);
    fc_node_counts counts = fc_node_read_counts(diagnostics, nodes);
    const fc_value *network = fc_read_required(diagnostics, tree, "network", "{link: ndr}");
    g_autoptr(fc_platform) platform = g_new0(fc_platform, 1);
    platform->name = g_strdup("custom");
    fc_keys_fill(diagnostics, tree, &fc_platform_keys, platform);
    platform->description = g_strdup(fc_read_text(diagnostics, tree, "description", ""));
    platform->faults = g_array_new(FALSE, FALSE, sizeof(fc_faulty_part));
    platform->slow_ranks = g_array_new(FALSE, FALSE, sizeof(fc_slow_rank));
    if (!fc_platform_read_network(diagnostics, network, counts, platform))
        return NULL;
    if (platform->nodes == 0 && fc_read_required(diagnostics, tree, "nodes", "{count: 16}"))
        fc_read_required(diagnostics, nodes, "count", "16");
    fc_node_read(diagnostics, nodes, platform->topology->nics, fc_value_get(tree, "buffers"),
                 &platform->node);
    if (nodes && (int64_t)platform->nodes * platform->node.ranks > FC_MAX_RANKS)
        fc_fail(diagnostics, nodes->at, "the platform is above the limit of 2^24 ranks");
    if (platform->topology->site_switches &&
        platform->topology->site_nodes % platform->node.domain_size)
        fc_fail(diagnostics, fc_value_get(network, "sites")->at,
                "a site has %d nodes, so a scale-up domain of %d would lie in two sites",
                platform->topology->site_nodes, platform->node.domain_size);
    if (!fc_is_ok(diagnostics))
        return NULL;
    fc_typical_apply(diagnostics, tree, platform);
    fc_faults_read(diagnostics, fc_read_list(diagnostics, tree, "faults"), platform->topology,
                   fc_platform_ranks(platform), platform->faults, platform->slow_ranks);
    platform->noise = fc_noise_read(diagnostics, fc_value_get(tree, "noise"));
    platform->training = fc_value_ref(fc_read_list(diagnostics, tree, "training"));
    platform->md = fc_value_ref(fc_value_get(tree, "md"));
    fc_library_read(diagnostics, tree, platform->node.device.architecture, &platform->library);
    platform->library.nccl_hardware = fc_nccl_hardware_read(diagnostics, tree, platform);
    platform->corrections =
        fc_corrections_read(diagnostics, fc_read_list(diagnostics, tree, "corrections"));
    fc_primitives_read(diagnostics, tree, platform);
    if (platform->primitives.are_used)
        fc_read_unused(diagnostics, tree, "adjust", "on measured primitives");
    else
        fc_adjust_apply(diagnostics, fc_value_get(tree, "adjust"), platform);
    platform->cost = fc_prices_read(diagnostics, fc_value_get(tree, "prices"), platform->topology,
                                    platform->node.domain_size);
    return fc_is_ok(diagnostics) ? g_steal_pointer(&platform) : NULL;
}

bool fc_platform_has_narrow_cables(const fc_platform *platform)
{
    const fc_topology *topology = platform->topology;
    bool found =
        platform->node.pcie && fc_link_payload_rate(platform->node.pcie) < topology->nic_Bps;
    found |= topology->backplane_Bps > 0 && topology->backplane_Bps < topology->nic_Bps;
    for (int i = 0; i < topology->graph->arc_count; i++)
        found |= topology->graph->arcs[i].bandwidth_Bps < topology->nic_Bps;
    for (int port = 0; topology->port_Bps && port < topology->port_count; port++)
        found |= topology->port_Bps[port] < topology->nic_Bps;
    return found;
}

void fc_platform_free(fc_platform *platform)
{
    if (!platform)
        return;
    g_free(platform->name);
    g_free(platform->description);
    fc_node_clear(&platform->node);
    fc_library_clear(&platform->library);
    fc_link_free(platform->link);
    fc_topology_free(platform->topology);
    g_array_unref(platform->faults);
    g_array_unref(platform->slow_ranks);
    fc_value_unref(platform->training);
    fc_value_unref(platform->md);
    fc_value_unref(platform->typical.nccl);
    fc_value_unref(platform->origin);
    fc_value_unref(platform->overrides);
    fc_primitives_clear(&platform->primitives);
    g_clear_pointer(&platform->corrections, g_array_unref);
    json_decref(platform->cost);
    g_free(platform);
}
