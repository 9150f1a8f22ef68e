/* Reads a platform file. */
#include "models/platform/platform.h"

#include "base/catalogue.h"
#include "base/limits.h"
#include "base/names.h"
#include "models/link/transport.h"
#include "models/platform/adjust.h"
#include "models/platform/override.h"
#include "models/platform/prices.h"

enum { LONGEST_CHAIN = 16, MOST_CONNECTIONS = 128 };

/* A file that has curves of its own describes the machine that they were measured on. */
static void note_overrides(const fc_value *own, fc_value *overrides)
{
    g_autofree char *presets = fc_catalogue_folder(FC_PLATFORM_FOLDER "/");
    if (!own->at.source || g_str_has_prefix(own->at.source, presets) ||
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
    if (!own || !fc_read_keys(diagnostics, own, "a platform", FC_PLATFORM_KEYS))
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

static fc_value *detach(const fc_value *value, const char *key, bool in_costs)
{
    if (value->text) {
        g_autofree char *path = fc_value_path(value);
        bool is_file = fc_name_index(key, "preset link uplink global_link transport internal pcie "
                                          "device library rules_file prices") >= 0 &&
                       strpbrk(value->text, "./") && g_file_test(path, G_FILE_TEST_IS_REGULAR);
        g_autofree char *whole = is_file ? g_canonicalize_filename(path, NULL) : NULL;
        return fc_value_scalar(whole ? whole : value->text, FC_NOWHERE);
    }
    fc_value *copy = fc_value_new(value->kind, FC_NOWHERE);
    for (guint i = 0; i < fc_value_count(value); i++) {
        const char *own = value->keys ? fc_value_key(value, i)->text : key;
        if (!*own) {
            own = in_costs ? "else" : fc_name_equal(key, "topology") ? "kind" : "preset";
            if (fc_value_get(value, own)) /* which counts over the name that it was laid on */
                continue;
        }
        fc_value_append(copy, value->keys ? fc_value_scalar(own, FC_NOWHERE) : NULL,
                        detach(fc_value_item(value, i), own,
                               in_costs || fc_name_index(own, FC_NCCL_COST_KEYS) >= 0));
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

static void read_routing(fc_diagnostics *diagnostics, const fc_value *network,
                         fc_platform *platform)
{
    platform->routing = fc_read_choice(diagnostics, network, "routing", FC_ROUTING_NAMES, 0);
    platform->connections =
        fc_read_int(diagnostics, network, "connections", 1, MOST_CONNECTIONS, 1);
    if (platform->routing != FC_ROUTING_ECMP) {
        fc_read_unused(diagnostics, network, "connections", "unless the routing is ecmp");
        platform->connections = 1;
    }
    if (platform->topology->switches->len == 1 && platform->routing != FC_ROUTING_STATIC)
        fc_read_unused(diagnostics, network, "routing", "on one switch");
}

static bool read_network(fc_diagnostics *diagnostics, const fc_value *network,
                         const fc_value *nodes, fc_platform *platform)
{
    if (!fc_read_keys(diagnostics, network, "network",
                      "link transport topology routing connections sharp"))
        return false;
    platform->link =
        fc_link_read(diagnostics, fc_read_required(diagnostics, network, "link", "ndr"));
    int count = fc_read_int(diagnostics, nodes, "count", 1, FC_MAX_RANKS, 0);
    int nics = fc_read_int(diagnostics, nodes, "nics", 1, FC_MAX_NICS, 0);
    if (nodes && (int64_t)count * nics > FC_MAX_RANKS)
        fc_fail(diagnostics, nodes->at, "the platform is above the limit of 2^24 NICs");
    if (!fc_is_ok(diagnostics))
        return false;
    fc_transport_apply(diagnostics, fc_value_get(network, "transport"), platform->link);
    platform->topology = fc_topology_read(diagnostics, fc_value_get(network, "topology"), count,
                                          nics, platform->link);
    if (!platform->topology)
        return false;
    platform->nodes = platform->topology->nodes;
    platform->asks_for_sharp = fc_read_bool(diagnostics, network, "sharp", false);
    platform->sharp = platform->asks_for_sharp && !platform->link->over_sockets;
    read_routing(diagnostics, network, platform);
    return fc_is_ok(diagnostics);
}

fc_platform *fc_platform_read(fc_diagnostics *diagnostics, const fc_value *tree)
{
    const fc_value *nodes = fc_value_get(tree, "nodes");
    fc_read_version(diagnostics, tree);
    fc_read_keys(diagnostics, tree, "a platform",
                 fc_value_get(tree, FC_PRIMITIVES_IN_USE) ? FC_PLATFORM_KEYS
                     " " FC_PRIMITIVES_IN_USE
                                                          : FC_PLATFORM_KEYS);
    fc_read_keys(diagnostics, fc_value_get(tree, "calibration"), "calibration",
                 "sources shortfalls intervals measure_next");
    fc_read_keys(diagnostics, nodes, "nodes", FC_NODE_KEYS);
    const fc_value *network = fc_read_required(diagnostics, tree, "network", "{link: ndr}");
    g_autoptr(fc_platform) platform = g_new0(fc_platform, 1);
    platform->name = g_strdup(fc_read_text(diagnostics, tree, "name", "custom"));
    platform->description = g_strdup(fc_read_text(diagnostics, tree, "description", ""));
    platform->faults = g_array_new(FALSE, FALSE, sizeof(fc_faulty_part));
    platform->slow_ranks = g_array_new(FALSE, FALSE, sizeof(fc_slow_rank));
    if (!read_network(diagnostics, network, nodes, platform))
        return NULL;
    if (platform->nodes == 0 && fc_read_required(diagnostics, tree, "nodes", "{count: 16}"))
        fc_read_required(diagnostics, nodes, "count", "16");
    fc_node_read(diagnostics, nodes, platform->topology->nics, fc_value_get(tree, "buffers"),
                 &platform->node);
    if (nodes && (int64_t)platform->nodes * platform->node.ranks > FC_MAX_RANKS)
        fc_fail(diagnostics, nodes->at, "the platform is above the limit of 2^24 ranks");
    if (!fc_is_ok(diagnostics))
        return NULL;
    fc_faults_read(diagnostics, fc_read_list(diagnostics, tree, "faults"), platform->topology,
                   fc_platform_ranks(platform), platform->faults, platform->slow_ranks);
    platform->noise = fc_noise_read(diagnostics, fc_value_get(tree, "noise"));
    platform->training = fc_value_ref(fc_read_list(diagnostics, tree, "training"));
    platform->md = fc_value_ref(fc_value_get(tree, "md"));
    fc_library_read(diagnostics, tree, &platform->library);
    platform->library.nccl_hardware = fc_nccl_hardware_read(diagnostics, tree, platform);
    fc_primitives_read(diagnostics, tree, platform);
    if (platform->primitives.are_used)
        fc_read_unused(diagnostics, tree, "adjust", "on measured primitives");
    else
        fc_adjust_apply(diagnostics, fc_value_get(tree, "adjust"), platform);
    platform->cost = fc_prices_read(diagnostics, fc_value_get(tree, "prices"), platform->topology);
    return fc_is_ok(diagnostics) ? g_steal_pointer(&platform) : NULL;
}

bool fc_platform_has_narrow_cables(const fc_platform *platform)
{
    const fc_topology *topology = platform->topology;
    bool found =
        platform->node.pcie && fc_link_payload_rate(platform->node.pcie) < topology->nic_Bps;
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
    fc_value_unref(platform->origin);
    fc_value_unref(platform->overrides);
    fc_primitives_clear(&platform->primitives);
    json_decref(platform->cost);
    g_free(platform);
}
