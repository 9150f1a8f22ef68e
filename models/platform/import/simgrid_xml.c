/* Reads a SimGrid platform file that has one <cluster>. SimGrid's simgrid.dtd has its attributes.
 *
 * A message between two hosts crosses the link of each, so the latency from NIC to NIC is twice
 * `lat`. SimGrid's network models then multiply latencies and rates by factors of their own, which
 * are no part of the platform. */
#include <string.h>

#include "base/catalogue.h"
#include "base/limits.h"
#include "base/names.h"
#include "base/text.h"
#include "models/platform/import/import.h"
#include "models/platform/import/simgrid_cluster.h"

typedef struct {
    fc_position at;
    fc_value *cluster; /* the attributes of the first */
    int clusters, other_hosts;
    bool has_config;
} document;

static void open_element(GMarkupParseContext *context, const char *name, const char **keys,
                         const char **values, void *data, GError **error G_GNUC_UNUSED)
{
    document *self = data;
    self->has_config |= fc_name_equal(name, "config");
    self->other_hosts += fc_name_index(name, "host peer cabinet") >= 0;
    if (!fc_name_equal(name, "cluster") || self->clusters++ > 0)
        return;
    fc_position at = {self->at.source, 0, 1};
    g_markup_parse_context_get_position(context, &at.line, NULL);
    self->cluster = fc_value_new(FC_MAP, at);
    for (int i = 0; keys[i]; i++) {
        g_autofree char *key = g_ascii_strdown(keys[i], -1);
        if (*values[i])
            fc_value_append(self->cluster, fc_value_scalar(key, at),
                            fc_value_scalar(values[i], at));
    }
}

/* SimGrid takes a bare number to be in `unit`. Of a list, such as the speeds of a host's power
 * states, the first counts. 0 if the attribute is absent. */
static double read_figure(fc_diagnostics *diagnostics, const fc_value *cluster, const char *key,
                          fc_parser *parse, const char *unit)
{
    const char *text = fc_read_text(diagnostics, cluster, key, NULL);
    if (!text)
        return 0;
    g_autofree char *first = g_strstrip(g_strndup(text, strcspn(text, ",")));
    bool is_bare = *first && g_ascii_isdigit(first[strlen(first) - 1]);
    g_autofree char *quantity = g_strconcat(first, is_bare ? unit : "", NULL);
    g_autoptr(fc_value) holder = NULL;
    fc_value_set_text(&holder, key, parse == fc_parse_speed || is_bare ? quantity : text,
                      cluster->at);
    return fc_read_quantity(diagnostics, holder, key, parse, 0);
}

static double read_bandwidth(fc_diagnostics *diagnostics, const fc_value *cluster, const char *key)
{
    return g_strcmp0(fc_read_text(diagnostics, cluster, key, NULL), "0") == 0
               ? 0
               : read_figure(diagnostics, cluster, key, fc_parse_bandwidth, "B/s");
}

static double read_time(fc_diagnostics *diagnostics, const fc_value *cluster, const char *key)
{
    return read_figure(diagnostics, cluster, key, fc_parse_time, "s");
}

/* Reads "0-9,12" into ranges of two numbers each, and returns how many hosts they name. */
static double read_radical(fc_diagnostics *diagnostics, const fc_value *cluster, GArray *ranges)
{
    const char *radical = fc_read_text(diagnostics, cluster, "radical", "");
    g_auto(GStrv) parts = fc_text_words(radical, ",");
    double hosts = 0;
    bool fits = *parts;
    for (char **part = parts; *part && fits; part++) {
        g_auto(GStrv) ends = g_strsplit(*part, "-", 2);
        guint64 range[2] = {0, 0};
        for (int i = 0; i < 2 && fits; i++)
            fits = g_ascii_string_to_unsigned(g_strstrip(ends[ends[i] ? i : 0]), 10, range[0],
                                              INT_MAX, &range[i], NULL);
        g_array_append_vals(ranges, range, 2);
        hosts += (double)range[1] - (double)range[0] + 1;
    }
    if (!fits)
        fc_fail(diagnostics, cluster->at,
                "radical is '%.60s'; it needs the hosts' numbers, such as '0-15' or '1-8,12'",
                radical);
    else if (hosts > FC_MAX_RANKS)
        fc_fail(diagnostics, cluster->at, "the cluster is above the limit of 2^24 hosts");
    return hosts;
}

static GPtrArray *name_hosts(fc_diagnostics *diagnostics, const fc_value *cluster,
                             const GArray *ranges)
{
    const char *prefix = fc_read_text(diagnostics, cluster, "prefix", ""),
               *suffix = fc_read_text(diagnostics, cluster, "suffix", "");
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < ranges->len && fc_is_ok(diagnostics); i += 2)
        for (guint64 number = g_array_index(ranges, guint64, i);
             number <= g_array_index(ranges, guint64, i + 1); number++)
            g_ptr_array_add(names, g_strdup_printf("%s%d%s", prefix, (int)number, suffix));
    return names;
}

static void describe_nodes(fc_diagnostics *diagnostics, const fc_value *cluster,
                           fc_value **platform)
{
    int cores = fc_read_int(diagnostics, cluster, "core", 1, FC_MAX_RANKS, 1);
    double speed = read_figure(diagnostics, cluster, "speed", fc_parse_speed, "f"),
           loopback_Bps = read_bandwidth(diagnostics, cluster, "loopback_bw");
    fc_value_set_figure(platform, "nodes.ranks_per_node", cores, "");
    if (speed > 0)
        fc_value_set_figure(platform, "nodes.device.fp32_tflops", speed / 1e12, "");
    if (cores > 1 && loopback_Bps > 0) {
        fc_cluster_set_rate(platform, "nodes.internal.bandwidth", loopback_Bps);
        fc_cluster_set_time(platform, "nodes.internal.latency",
                            read_time(diagnostics, cluster, "loopback_lat"));
    } else if (cores > 1) {
        fc_value_set_text(platform, "nodes.internal", "shm", cluster->at);
        fc_warn(diagnostics, cluster->at,
                "the cluster has no loopback_bw, so the cores of a host get shared memory (shm)");
    }
}

/* A link that is not split carries both directions together, and so does a host's limiter. */
static void describe_duplex(const fc_simgrid_cluster *own, const fc_value *cluster,
                            fc_value **platform)
{
    fc_diagnostics *diagnostics = own->diagnostics;
    bool is_split = fc_read_choice(diagnostics, cluster, "sharing_policy",
                                   "splitduplex fullduplex shared fatpipe", 0) < 2;
    double duplex_Bps = read_bandwidth(diagnostics, cluster, "limiter_link");
    if (!is_split && own->shape != FC_TORUS)
        duplex_Bps = duplex_Bps > 0 ? MIN(duplex_Bps, own->bandwidth_Bps) : own->bandwidth_Bps;
    if (duplex_Bps > 0)
        fc_cluster_set_rate(platform, "network.link.duplex_bandwidth", duplex_Bps);
    if (own->shape != FC_FLAT && (duplex_Bps > 0 || !is_split))
        fc_warn(diagnostics, cluster->at,
                "limiter_link and sharing_policy limit only the hosts' own traffic here: the "
                "switches have no limit, and their cables are full duplex");
}

/* Every message crosses the backbone once. A FATPIPE gives each its whole bandwidth. */
static void describe_backbone(const fc_simgrid_cluster *own, const fc_value *cluster,
                              fc_value **platform)
{
    fc_diagnostics *diagnostics = own->diagnostics;
    double backbone_Bps = read_bandwidth(diagnostics, cluster, "bb_bw");
    bool is_shared =
        !fc_read_choice(diagnostics, cluster, "bb_sharing_policy", "shared fatpipe", 0);
    fc_cluster_set_time(platform, "network.link.latency",
                        2 * own->latency_s + read_time(diagnostics, cluster, "bb_lat"));
    fc_value_set_text(platform, "network.topology.kind", "switch", cluster->at);
    if (backbone_Bps > 0 && is_shared)
        fc_cluster_set_rate(platform, "network.topology.backplane", backbone_Bps);
    if (backbone_Bps == 0 || is_shared || backbone_Bps >= own->bandwidth_Bps)
        return;
    g_autoptr(fc_value) ranges = fc_value_new(FC_LIST, cluster->at);
    fc_value *range = NULL;
    fc_value_set_text(&range, "from", "0", cluster->at);
    fc_cluster_set_rate(&range, "bandwidth", backbone_Bps);
    fc_value_append(ranges, NULL, range);
    fc_value_set(platform, "network.link.ranges", ranges);
}

static fc_value *describe(fc_diagnostics *diagnostics, const fc_value *cluster)
{
    fc_read_required(diagnostics, cluster, "bw", "125MBps");
    fc_read_required(diagnostics, cluster, "lat", "50us");
    fc_simgrid_cluster own = {
        diagnostics,
        cluster->at,
        fc_read_choice(diagnostics, cluster, "topology", "flat torus fat_tree dragonfly", FC_FLAT),
        fc_read_text(diagnostics, cluster, "topo_parameters", ""),
        .bandwidth_Bps = read_figure(diagnostics, cluster, "bw", fc_parse_bandwidth, "B/s"),
        .latency_s = read_time(diagnostics, cluster, "lat")};
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(guint64));
    double count = read_radical(diagnostics, cluster, ranges);
    g_autoptr(GPtrArray) hosts = own.hosts =
        own.shape == FC_FLAT ? NULL : name_hosts(diagnostics, cluster, ranges);
    if (!fc_is_ok(diagnostics))
        return NULL;
    g_autofree char *name = fc_catalogue_name_of(&(fc_value){.text = "", .at = cluster->at});
    g_autofree char *description = g_strdup_printf("Imported from SimGrid's cluster '%s'",
                                                   fc_read_text(diagnostics, cluster, "id", ""));
    g_autoptr(fc_value) platform = fc_value_new(FC_MAP, cluster->at);
    fc_value_set_text(&platform, "version", "1", cluster->at);
    fc_value_set_text(&platform, "name", name, cluster->at);
    fc_value_set_text(&platform, "description", description, cluster->at);
    fc_value_set_figure(&platform, "nodes.count", count, "");
    describe_nodes(diagnostics, cluster, &platform);
    fc_cluster_set_rate(&platform, "network.link.bandwidth", own.bandwidth_Bps);
    fc_cluster_set_time(&platform, "network.link.latency", 2 * own.latency_s);
    describe_duplex(&own, cluster, &platform);
    if (own.shape == FC_FLAT)
        describe_backbone(&own, cluster, &platform);
    else
        fc_simgrid_cluster_wire(&own, &platform);
    return fc_is_ok(diagnostics) ? g_steal_pointer(&platform) : NULL;
}

static fc_value *read_xml(fc_diagnostics *diagnostics, fc_position at, fc_import_options options,
                          const char *text)
{
    document self = {.at = at};
    const GMarkupParser parser = {.start_element = open_element};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, &self, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_markup_parse_context_parse(context, text, -1, &error) ||
        !g_markup_parse_context_end_parse(context, &error))
        fc_fail(diagnostics, at, "the XML is broken or cut short: %s", error->message);
    g_autoptr(fc_value) cluster = self.cluster;
    if (self.clusters == 0)
        fc_fail(diagnostics, at,
                "this SimGrid platform has no <cluster>, and single hosts and routes cannot be "
                "imported; describe its wiring with the topology graph");
    if (self.clusters > 1)
        fc_fail(diagnostics, at,
                "this SimGrid platform has %d clusters, and a platform is one; import a copy that "
                "has only the <cluster> that you want",
                self.clusters);
    if (!fc_is_ok(diagnostics))
        return NULL;
    if (self.other_hosts)
        fc_warn(diagnostics, at, "the hosts outside the cluster are left out");
    if (self.has_config)
        fc_warn(diagnostics, at,
                "the options under <config> are left out; give overheads and costs by size as keys "
                "of network.link, or calibrate them");
    if (options.link || options.oversubscription)
        fc_warn(diagnostics, at,
                "--link and --oversubscription have no effect, since the file gives its own links");
    return describe(diagnostics, cluster);
}

const fc_import_format fc_import_simgrid_xml = {"SimGrid's XML", "<(platform|cluster)[\\s>]",
                                                .read_platform = read_xml};
