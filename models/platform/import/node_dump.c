/* Drafts a platform from the dump of one node. A dump says nothing of the fabric, so that is one
 * switch. */
#include "models/platform/import/node_dump.h"

#include <math.h>

#include "base/catalogue.h"
#include "base/limits.h"
#include "base/names.h"
#include "models/link/link.h"
#include "models/platform/node.h"

enum { DRAFT_NODES = 16 };

/* What a GPU has when all its links work, and the generation of PCIe that it came with. The first
 * row that fits is the guess for a GPU that the file does not name. */
static const struct {
    const char *device;
    int links, pcie_generation;
    const char *network;
} generations[] = {{"h100", 18, 5, "ndr"},  {"a100", 12, 4, "hdr"},  {"v100", 6, 3, "edr"},
                   {"h800", 8, 5, "ndr"},   {"p100", 4, 3, "edr"},   {"h200", 18, 5, "ndr"},
                   {"gh200", 18, 5, "ndr"}, {"b200", 18, 5, "ndr"},  {"gb200", 18, 5, "ndr"},
                   {"b300", 18, 5, "xdr"},  {"gb300", 18, 5, "xdr"}, {"mi300x", 7, 5, "ndr"},
                   {"mi355x", 7, 5, "ndr"}, {"mi250x", 0, 4, "hdr"}};

static size_t find_generation(const fc_node_dump *dump)
{
    for (size_t i = 0; i < G_N_ELEMENTS(generations); i++)
        if (dump->device      ? g_str_equal(dump->device, generations[i].device)
            : dump->links > 0 ? dump->links == generations[i].links
                              : dump->pcie_generation == generations[i].pcie_generation)
            return i;
    return 0;
}

static void set_text(fc_value **tree, const char *path, const char *text)
{
    fc_value_set_text(tree, path, text, FC_NOWHERE);
}

static void set_count(fc_value **tree, const char *path, int count)
{
    set_text(tree, path, fc_format_exact(count).text);
}

static fc_link *read_preset(fc_diagnostics *diagnostics, const char *name)
{
    g_autoptr(fc_value) value = fc_value_scalar(name, FC_NOWHERE);
    return fc_link_read(diagnostics, value);
}

/* Sets a link that has a share of a preset's lanes. */
static void set_link(const fc_node_dump *dump, fc_value **tree, const char *path, const char *name,
                     double share)
{
    g_autoptr(fc_value) value = fc_value_scalar(name, FC_NOWHERE);
    g_autoptr(fc_link) whole = share < 1 ? read_preset(dump->diagnostics, name) : NULL;
    g_autoptr(fc_value) part = NULL;
    if (whole) {
        g_autofree char *rate = g_strdup_printf("%.4gGB/s", whole->bandwidth_Bps * share / 1e9);
        set_text(&part, "preset", name);
        set_text(&part, "bandwidth", rate);
    }
    fc_value_set(tree, path, part ? part : value);
}

static void set_pcie(const fc_node_dump *dump, fc_value **tree, const char *path, int generation)
{
    enum { LANES = 16 };
    g_autofree char *name = g_strdup_printf("pcie%d", CLAMP(generation, 3, 5));
    set_link(dump, tree, path, name, dump->pcie_lanes ? (double)dump->pcie_lanes / LANES : 1);
}

static void draft_internal(const fc_node_dump *dump, size_t row, const fc_device *device,
                           fc_value **platform)
{
    int whole = generations[row].links, others = dump->gpus - 1;
    bool joins_only_pairs = dump->peers == 1 && others > 1;
    if (others == 0 && dump->hosts <= 1)
        return;
    if (dump->links == 0 || joins_only_pairs) {
        if (joins_only_pairs)
            fc_warn(dump->diagnostics, dump->at,
                    "NVLink joins only pairs of GPUs, so PCIe limits a call on the whole node; "
                    "nodes.internal is PCIe, which is too slow for a call inside a pair");
        set_pcie(dump, platform, "nodes.internal",
                 dump->pcie_generation ? dump->pcie_generation : generations[row].pcie_generation);
        return;
    }
    if (dump->links == FC_LINKS_UNKNOWN)
        fc_warn(dump->diagnostics, dump->at,
                "the file lists no links between the GPUs, so nodes.internal is assumed to be %s",
                device->link);
    else if (dump->links < whole)
        fc_warn(dump->diagnostics, dump->at, "a GPU has %d of the %d links of a whole %s",
                dump->links, whole, generations[row].device);
    set_link(dump, platform, "nodes.internal", device->link,
             dump->links > 0 && whole ? (double)dump->links / whole : 1);
    if (dump->peers >= others && others > 1)
        set_text(platform, "nodes.internal_topology", "mesh");
    else if (dump->peers > 1)
        fc_warn(dump->diagnostics, dump->at,
                "each GPU is linked to only %d of the others; a switch of the same bandwidth "
                "stands in for that, which suits rings and is too fast for an all-to-all",
                dump->peers);
    if (dump->hosts > 1)
        set_count(platform, "nodes.domain_size", dump->hosts);
}

/* The first preset of the NIC's kind whose rate is nearest. The caller frees it. */
static char *find_network_link(const fc_node_dump *dump)
{
    g_auto(GStrv) names = fc_catalogue_names(FC_LINK_FOLDER);
    const char *prefix = dump->lacks_rdma          ? "eth-"
                         : dump->nics_are_ethernet ? "roce-"
                                                   : NULL,
               *best = NULL;
    double best_distance = INFINITY;
    for (char **name = names; *name; name++) {
        g_autoptr(fc_link) link = read_preset(dump->diagnostics, *name);
        if (!link ||
            !(prefix ? g_str_has_prefix(*name, prefix) : fc_name_equal(link->family, "infiniband")))
            continue;
        double distance = fabs(log(link->bandwidth_Bps / dump->nic_Bps));
        if (distance < best_distance - 0.01) {
            best = *name;
            best_distance = distance;
        }
    }
    return g_strdup(best);
}

static void draft_network(const fc_node_dump *dump, size_t row, fc_value **platform)
{
    fc_node_dump usual = *dump;
    const char *named = dump->options.link ? dump->options.link : dump->nic_link;
    if (dump->nic_Bps == 0) {
        g_autoptr(fc_link) link = read_preset(dump->diagnostics, generations[row].network);
        usual.nic_Bps = link ? link->bandwidth_Bps : 1;
    }
    g_autofree char *found = named ? g_strdup(named) : find_network_link(&usual);
    if (!named && dump->nic_Bps == 0)
        fc_warn(dump->diagnostics, dump->at,
                "the file gives no speed of a NIC, so %s is assumed; --link names another", found);
    if (dump->nics == 0)
        fc_warn(dump->diagnostics, dump->at,
                "the file lists no NIC, so nodes.nics is assumed to be 1");
    set_count(platform, "nodes.nics", CLAMP(dump->nics, 1, FC_MAX_NICS));
    set_text(platform, "network.link", found);
    if (dump->nics && dump->nics_are_far && !dump->lacks_rdma && g_strcmp0(dump->host, "grace")) {
        fc_warn(dump->diagnostics, dump->at,
                "no PCIe switch joins a GPU to a NIC, so NCCL avoids LL128 between nodes; unless "
                "NCCL_NET_GDR_LEVEL allows that distance, also set nodes.gpudirect to false");
        set_text(platform, "nccl.network_ll128", "false");
    }
}

fc_value *fc_node_dump_platform(const fc_node_dump *dump, const char *format_name)
{
    if (dump->gpus == 0)
        fc_fail(dump->diagnostics, dump->at,
                "this file shows no GPU; NCCL_TOPO_DUMP_FILE writes one that has the whole node");
    if (!fc_is_ok(dump->diagnostics))
        return NULL;
    if (dump->options.oversubscription > 0)
        fc_warn(dump->diagnostics, dump->at, "--oversubscription has no effect on a node's file");
    size_t row = find_generation(dump);
    g_autoptr(fc_value) name = fc_value_scalar(generations[row].device, FC_NOWHERE);
    if (!dump->device)
        fc_warn(dump->diagnostics, dump->at,
                "the file names no GPU that Fabricast knows, so nodes.device is assumed to be %s",
                name->text);
    else if (dump->device_is_guess)
        fc_warn(
            dump->diagnostics, dump->at,
            "only the GPU's generation is known, so nodes.device is assumed to be %s; a PCIe card "
            "or an export model computes more slowly",
            name->text);
    fc_device device;
    fc_device_read(dump->diagnostics, name, &device);
    fc_value *platform = NULL;
    g_autofree char *description = g_strdup_printf(
        "A node drafted from %s; the count of nodes and the single switch are placeholders",
        format_name);
    set_count(&platform, "version", 1);
    set_text(&platform, "name", "drafted");
    set_text(&platform, "description", description);
    set_count(&platform, "nodes.count", DRAFT_NODES * MAX(dump->hosts, 1));
    set_count(&platform, "nodes.ranks_per_node", dump->gpus);
    fc_value_set(&platform, "nodes.device", name);
    if (dump->host)
        set_text(&platform, "nodes.host", dump->host);
    if (dump->pcie_generation && dump->pcie_generation <= 5 && device.host != FC_GRACE_HOST)
        set_pcie(dump, &platform, "nodes.pcie", dump->pcie_generation);
    draft_internal(dump, row, &device, &platform);
    draft_network(dump, row, &platform);
    set_text(&platform, "library", device.architecture >= FC_CDNA2 ? "rccl" : "nccl");
    fc_device_clear(&device);
    return platform;
}
