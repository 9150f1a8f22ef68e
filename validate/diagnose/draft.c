/* Drafts a platform from what logs show of their machine: the slowest presets that could have
 * carried the measured traffic, on one switch. */
#include "validate/diagnose/draft.h"

#include "base/catalogue.h"
#include "base/limits.h"
#include "base/names.h"
#include "models/platform/platform.h"
#include "validate/diagnose/ceiling.h"
#include "validate/readers/nccl_debug.h"

enum { LEAST_NODES = 64 };
static const double SLOWEST_RDMA_S = 8e-6;    /* a slower small message means sockets */
static const double SLOWEST_RDMA_Bps = 2e9;   /* so does a lower rate, without a ping-pong */
static const double LEAST_GPU_NIC_Bps = 12e9; /* GPUs do not each get a NIC slower than EDR */

typedef struct {
    int nodes, ranks_per_node;
    int domain_size; /* the nodes that the link inside a node joins */
    const char *device;
    bool on_device;
    double node_Bps, inside_Bps; /* the highest rates out of a node, and between its ranks */
    int rings;                   /* that NCCL found between nodes; 0 when unknown */
    bool lacks_mnnvl;            /* NCCL found no NVLink between hosts */
    double latency_s;            /* between nodes; 0 when unknown */
} evidence;

static void note_shape(fc_diagnostics *diagnostics, evidence *seen, const fc_curve *curve)
{
    int nodes = fc_curve_nodes(curve), ranks = fc_curve_ranks(curve);
    if (!nodes || !ranks) {
        fc_fail(diagnostics, curve->at,
                "without --platform, a log must say how many nodes and ranks ran it; give "
                "--nodes and --ranks, or list the log in a manifest");
        return;
    }
    const char *buffers = fc_curve_metadata(curve, "buffers");
    seen->nodes = MAX(seen->nodes, nodes);
    seen->ranks_per_node = MAX(seen->ranks_per_node, (ranks - 1) / nodes + 1);
    seen->device = curve->device ? curve->device : seen->device;
    seen->lacks_mnnvl |= nodes > 1 && curve->debug && curve->debug->has_mnnvl == FC_LOGGED_NO;
    seen->on_device |= (buffers && fc_name_equal(buffers, "device")) || fc_curve_names_nccl(curve);
}

static void note_rates(evidence *seen, const fc_curve *curve)
{
    const fc_collective *collective = fc_curve_collective(curve);
    int nodes = fc_divide_up(fc_curve_nodes(curve), seen->domain_size),
        ranks = fc_curve_ranks(curve);
    if (curve->debug && nodes > 1) {
        fc_nccl_graph ring = curve->debug->search.ring;
        seen->rings = MAX(seen->rings, ring.channels);
        seen->node_Bps = MAX(seen->node_Bps, 1e9 * ring.channels * ring.between);
    }
    for (guint i = 0; collective && !fc_curve_is_overhead(curve) && i < curve->samples->len; i++) {
        fc_sample sample = fc_curve_sample(curve, i);
        double bytes = (double)sample.bytes /
                       (curve->sizes_are_totals && collective->size == FC_SIZE_BLOCK ? ranks : 1);
        /* A ring passes the bus bandwidth through every link. On two nodes a tree needs less of the
         * NICs. */
        double least_Bps =
                   fc_collective_least_bytes(collective, ranks, nodes, bytes) / sample.time_s,
               bus_Bps = bytes * (collective->size == FC_SIZE_BLOCK ? ranks : 1) *
                         fc_collective_bus_factor(collective, ranks) / sample.time_s;
        if (nodes > 1)
            seen->node_Bps = MAX(seen->node_Bps, MAX(least_Bps, nodes > 2 ? bus_Bps : 0));
        if (ranks > nodes && !collective->paired)
            seen->inside_Bps = MAX(seen->inside_Bps, bus_Bps);
        if (nodes > 1 && fc_collective_id_of(collective) == FC_PINGPONG &&
            (seen->latency_s == 0 || sample.time_s < seen->latency_s))
            seen->latency_s = sample.time_s;
    }
}

/* The slowest preset of those families and that transport that carries a rate, or else the fastest.
 */
static fc_link *find_link(fc_diagnostics *diagnostics, const char *families, const char *transport,
                          double rate_Bps)
{
    g_auto(GStrv) names = fc_catalogue_names(FC_LINK_FOLDER);
    fc_link *best = NULL;
    for (char **name = names; *name; name++) {
        g_autoptr(fc_link) link = fc_ceiling_preset(diagnostics, *name);
        if (!link || fc_name_index(link->family, families) < 0 ||
            strcmp(link->transport, transport) != 0)
            continue;
        if (best &&
            (best->bandwidth_Bps < rate_Bps
                 ? link->bandwidth_Bps <= best->bandwidth_Bps
                 : link->bandwidth_Bps < rate_Bps || link->bandwidth_Bps >= best->bandwidth_Bps))
            continue;
        fc_link_free(best);
        best = g_steal_pointer(&link);
    }
    return best;
}

/* GPUs get as many NICs as their traffic can fill, up to one each. NCCL lays a ring through each
 * NIC. */
static void draft_network(fc_diagnostics *diagnostics, const evidence *seen, fc_value **platform)
{
    int nics = 1;
    while (seen->on_device && seen->ranks_per_node % (2 * nics) == 0 &&
           (!seen->rings || 2 * nics <= seen->rings) &&
           seen->node_Bps / (2 * nics) > 0.6 * LEAST_GPU_NIC_Bps)
        nics *= 2;
    bool is_slow = seen->latency_s > 0 ? seen->latency_s > SLOWEST_RDMA_S
                                       : seen->node_Bps > 0 && seen->node_Bps < SLOWEST_RDMA_Bps;
    g_autoptr(fc_link) link =
        find_link(diagnostics, is_slow ? "ethernet" : "infiniband", is_slow ? "tcp" : "rdma",
                  seen->node_Bps > 0 ? 0.98 * seen->node_Bps / nics : LEAST_GPU_NIC_Bps);
    if (!link)
        return;
    fc_value_set_text(platform, "nodes.nics", fc_format_exact(nics).text, FC_NOWHERE);
    fc_value_set_text(platform, "network.link.preset", link->name, FC_NOWHERE);
    fc_warn(diagnostics, FC_NOWHERE,
            "no platform was given, so one was drafted: %d x %s a node, on one switch. %s; "
            "put the real "
            "link, NICs and topology into it, and calibrate again with --platform",
            nics, link->name,
            seen->node_Bps > 0 ? "That is the least that carries what was measured, and a "
                                 "sick machine would look like a slower sound one"
                               : "No log ran between nodes, so that is a placeholder");
}

bool fc_gpu_is_card(const char *gpu)
{
    return g_regex_match_simple("PCI|\\bNVL\\b", gpu, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

char *fc_draft_find_device(const char *gpu)
{
    g_auto(GStrv) names = fc_catalogue_names(FC_DEVICE_FOLDER);
    for (char **name = names; gpu && *name; name++) {
        g_autoptr(GString) pattern = g_string_new("\\b");
        for (const char *letter = *name; *letter; letter++)
            if (g_ascii_isalnum(*letter))
                g_string_append_printf(pattern, "%c ?", *letter);
        if (g_regex_match_simple(g_string_append(pattern, "\\b")->str, gpu,
                                 G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return g_strdup(*name);
    }
    return NULL;
}

/* The catalogue's platform that is named after the logs' GPU, or NULL. */
static fc_value *find_usual_platform(fc_diagnostics *diagnostics, const char *gpu)
{
    g_autofree char *device = fc_draft_find_device(gpu);
    g_auto(GStrv) names = fc_catalogue_names(FC_PLATFORM_FOLDER);
    for (char **name = names; device && *name; name++) {
        if (!g_str_has_prefix(*name, device))
            continue;
        g_autoptr(fc_value) preset = fc_value_scalar(*name, FC_NOWHERE);
        g_autoptr(fc_value) platform = fc_platform_resolve(diagnostics, preset);
        const fc_value *own = fc_value_at(platform, "nodes.device");
        if (own && !g_strcmp0(own->text, device))
            return g_steal_pointer(&platform);
    }
    return NULL;
}

/* Logs do not show racks and meshes, so a GPU is taken to be in the kind of node that it is sold
 * in. */
static void draft_wiring(fc_diagnostics *diagnostics, const fc_value *usual, const evidence *seen,
                         fc_value **platform)
{
    if (seen->ranks_per_node > 1)
        fc_value_set(platform, "nodes.internal_topology", fc_value_get(usual, "internal_topology"));
    if (seen->domain_size == 1)
        return;
    fc_value_set(platform, "nodes.internal", fc_value_get(usual, "internal"));
    fc_value_set(platform, "nodes.domain_size", fc_value_get(usual, "domain_size"));
    fc_warn(
        diagnostics, FC_NOWHERE,
        "the nodes are taken to be in racks of %d that NVLink joins, filled in turn; if they were "
        "not, correct nodes.domain_size and calibrate again with --platform",
        seen->domain_size);
}

static void draft_gpus(fc_diagnostics *diagnostics, const evidence *seen, fc_value **platform)
{
    g_autofree char *name = fc_draft_find_device(seen->device);
    g_autoptr(fc_value) preset = name ? fc_value_scalar(name, FC_NOWHERE) : NULL;
    g_autoptr(fc_value) device =
        name ? fc_catalogue_load(diagnostics, FC_DEVICE_FOLDER, preset, "device") : NULL;
    fc_value_set_text(platform, name ? "nodes.device" : "nodes.device.type", name ? name : "gpu",
                      FC_NOWHERE);
    if (!name)
        fc_warn(diagnostics, FC_NOWHERE,
                "the logs name no GPU that 'fabricast list devices' has; set nodes.device, "
                "since NCCL chooses by it");
    bool is_card = seen->device && fc_gpu_is_card(seen->device);
    const char *usual = is_card ? NULL : fc_read_text(diagnostics, device, "link", NULL);
    g_autoptr(fc_link) found =
        find_link(diagnostics, is_card && strcasestr(seen->device, "PCI") ? "pcie" : "nvlink pcie",
                  "rdma", 1.25 * seen->inside_Bps);
    if (seen->ranks_per_node > 1 && (usual || found))
        fc_value_set_text(platform, "nodes.internal", usual ? usual : found->name, FC_NOWHERE);
}

fc_value *fc_draft_platform(fc_diagnostics *diagnostics, const GPtrArray *all,
                            const GPtrArray *fitted)
{
    for (guint i = 0; i < all->len; i++) {
        const fc_curve *curve = all->pdata[i];
        if (curve->workload) {
            fc_fail(diagnostics, curve->at,
                    "an application's runs do not show the machine that they ran on; give it with "
                    "--platform");
            return NULL;
        }
    }
    evidence seen = {.nodes = LEAST_NODES};
    for (guint i = 0; i < all->len; i++)
        if (!fc_curve_metadata(all->pdata[i], "schedule"))
            note_shape(diagnostics, &seen, all->pdata[i]);
    g_autoptr(fc_value) sold = find_usual_platform(diagnostics, seen.device);
    const fc_value *usual = fc_value_get(sold, "nodes");
    seen.domain_size =
        seen.lacks_mnnvl ? 1 : fc_read_int(diagnostics, usual, "domain_size", 1, FC_MAX_RANKS, 1);
    for (guint i = 0; i < fitted->len && fc_is_ok(diagnostics); i++)
        note_rates(&seen, fitted->pdata[i]);
    if (!fc_is_ok(diagnostics))
        return NULL;
    fc_value *platform = NULL;
    fc_value_set_text(&platform, "name", "drafted", FC_NOWHERE);
    fc_value_set_text(&platform, "description",
                      "Drafted from logs; the node count, NICs, link and single switch are guesses",
                      FC_NOWHERE);
    fc_value_set_text(&platform, "nodes.count", fc_format_exact(seen.nodes).text, FC_NOWHERE);
    fc_value_set_text(&platform, "nodes.ranks_per_node",
                      fc_format_exact(MAX(seen.ranks_per_node, 1)).text, FC_NOWHERE);
    if (seen.on_device)
        draft_gpus(diagnostics, &seen, &platform);
    else
        fc_value_set_text(&platform, "nodes.device", "cpu", FC_NOWHERE);
    if (seen.on_device)
        draft_wiring(diagnostics, usual, &seen, &platform);
    if (!seen.on_device && seen.ranks_per_node > 1)
        fc_value_set_text(&platform, "nodes.internal", "shm", FC_NOWHERE);
    draft_network(diagnostics, &seen, &platform);
    return platform;
}

fc_value *fc_draft_usual_platform(fc_diagnostics *diagnostics, const GPtrArray *curves,
                                  bool *is_usual)
{
    fc_value *platform = fc_draft_platform(diagnostics, curves, curves);
    const char *gpu = NULL;
    for (guint i = 0; i < curves->len; i++)
        gpu = ((const fc_curve *)curves->pdata[i])->device
                  ? ((const fc_curve *)curves->pdata[i])->device
                  : gpu;
    if (!platform)
        return NULL;
    fc_value_set_text(&platform, "name", "the assumed platform", FC_NOWHERE);
    g_autoptr(fc_value) sold =
        gpu && !fc_gpu_is_card(gpu) ? find_usual_platform(diagnostics, gpu) : NULL;
    *is_usual = sold && fc_read_int(diagnostics, fc_value_get(sold, "nodes"), "ranks_per_node", 1,
                                    FC_MAX_RANKS,
                                    1) >= fc_read_int(diagnostics, fc_value_get(platform, "nodes"),
                                                      "ranks_per_node", 1, FC_MAX_RANKS, 1);
    static const char *const keys[] = {
        "nodes.ranks_per_node", "nodes.nics",   "nodes.internal", "nodes.internal_topology",
        "nodes.pcie",           "network.link", "library"};
    for (size_t i = 0; *is_usual && i < G_N_ELEMENTS(keys); i++)
        fc_value_set(&platform, keys[i], fc_value_at(sold, keys[i]));
    return platform;
}
