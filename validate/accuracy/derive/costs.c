/* Derives the typical costs of MPI from fitted platforms. A platform counts for a cost only if it
 * was fitted on a log that shows that cost, and each machine counts once. */
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "models/platform/platform.h"
#include "sim/study/scenario.h"

#include "validate/accuracy/derive/derive.h"

/* The sizes at which the fitted links are read. */
enum { TINY = 8, INLINE = 128, EAGER = 2 << 10, HANDSHAKEN = 32 << 10, LONG = 256 << 10 };

/* With fewer ranks on a node, the logs say nothing about a full one. */
enum { FEWEST_FILLING_RANKS = 16 };

static const char HEADER[] =
    "# Written by 'make validate'; see docs/accuracy.md.\n"
    "version: 1\n"
    "description: The costs of MPI and NCCL on the median measured cluster\n"
    "source: Fitted to the public measurements that the manifests in validate/accuracy name.\n";

typedef struct {
    const char *machine;
    double costs[FC_TYPICAL_COUNT]; /* NAN where its logs do not show one */
} finding;

static bool was_fitted_on(const fc_value *tree, const char *collective, const char *part)
{
    const fc_value *sources = fc_value_at(tree, "calibration.sources");
    bool found = false;
    for (guint i = 0; i < fc_value_count(sources); i++) {
        const fc_value *source = fc_value_item(sources, i);
        found |= g_str_equal(fc_value_get(source, "collective")->text, collective) &&
                 g_str_equal(fc_value_get(source, "part")->text, part);
    }
    return found;
}

static double latency_at(const fc_link *link, uint64_t bytes)
{
    return fc_link_latency_s(fc_link_range_of(link, bytes), bytes);
}

static double overhead_at(const fc_link *link, uint64_t bytes)
{
    const fc_link_range *costs = fc_link_range_of(link, bytes);
    return (costs->send_overhead_s + costs->receive_overhead_s) / 2;
}

/* Only a stream tells the CPU's part of a ping-pong from the rest. */
static void read_network(const fc_link *link, bool has_stream, double *costs)
{
    double least_s = fc_link_range_of(link, TINY)->latency_s;
    const fc_link_range *small = fc_link_range_of(link, INLINE),
                        *eager = fc_link_range_of(link, EAGER);
    costs[FC_TYPICAL_LATENCY_FACTOR] = least_s / link->usual.latency_s;
    costs[FC_TYPICAL_EAGER_ADDED_LATENCY] = eager->latency_s - least_s;
    if (!fc_link_is_eager(link, HANDSHAKEN))
        costs[FC_TYPICAL_RENDEZVOUS_ADDED_LATENCY] = latency_at(link, HANDSHAKEN) - least_s;
    if (!has_stream)
        return;
    costs[FC_TYPICAL_INLINE_OVERHEAD_FACTOR] =
        overhead_at(link, TINY) / link->usual.send_overhead_s;
    costs[FC_TYPICAL_INLINE_OVERHEAD_PER_BYTE] = small->overhead_s_per_byte;
    costs[FC_TYPICAL_INLINE_LATENCY_PER_BYTE] = small->latency_s_per_byte;
    costs[FC_TYPICAL_OVERHEAD_FACTOR] = overhead_at(link, EAGER) / link->usual.send_overhead_s;
    costs[FC_TYPICAL_EAGER_OVERHEAD_PER_BYTE] = eager->overhead_s_per_byte;
    costs[FC_TYPICAL_EAGER_LATENCY_PER_BYTE] = eager->latency_s_per_byte;
}

/* What a message takes beyond the smallest, for each of its bytes. */
static double copying_s_per_byte(const fc_link *link, uint64_t bytes)
{
    return (latency_at(link, bytes) - latency_at(link, TINY)) / (double)bytes +
           fc_link_range_of(link, bytes)->overhead_s_per_byte;
}

static void read_shared_memory(const fc_link *link, double *costs)
{
    costs[FC_TYPICAL_SHM_LATENCY] =
        latency_at(link, TINY) + 2 * (overhead_at(link, TINY) - link->usual.send_overhead_s);
    costs[FC_TYPICAL_SHM_EAGER_PER_BYTE] = copying_s_per_byte(link, EAGER);
    costs[FC_TYPICAL_SHM_PER_BYTE] = copying_s_per_byte(link, LONG);
}

/* Only a fit on collectives gives a node these figures. Without a ping-pong inside a node, it finds
 * only the sum of `busy_overhead` and the overhead of shared memory, and divides that by chance. */
static void read_node(const fc_node *node, bool has_pingpong, double *costs)
{
    int cores = fc_typical_cores(node->ranks);
    if (node->memory_Bps > 0)
        costs[FC_TYPICAL_MEMORY_PER_CORE] = node->memory_Bps / cores;
    if (node->memory_Bps > 0 && node->cached_Bps > 0)
        costs[FC_TYPICAL_CACHED_FACTOR] = node->cached_Bps / node->memory_Bps;
    if (node->busy_overhead_s > 0 && has_pingpong)
        costs[FC_TYPICAL_BUSY_OVERHEAD] = node->busy_overhead_s * (cores - 2) / (node->ranks - 2);
}

static finding read_finding(fc_diagnostics *diagnostics, const char *path)
{
    finding found = {.machine = fc_machine_of(path)};
    for (int i = 0; i < FC_TYPICAL_COUNT; i++)
        found.costs[i] = NAN;
    g_autoptr(fc_value) scenario = NULL;
    g_autoptr(fc_value) settings = NULL;
    fc_value_set_text(&scenario, "platform", path, FC_NOWHERE);
    fc_settings_add(&settings, "library", "mpi");
    g_auto(fc_case) one = fc_case_only(diagnostics, scenario, settings);
    g_autoptr(fc_platform) platform =
        one.platform ? fc_platform_read(diagnostics, one.platform) : NULL;
    if (!platform)
        return found;
    if (was_fitted_on(one.platform, "pingpong", "mpi network"))
        read_network(platform->link, was_fitted_on(one.platform, "stream", "mpi network"),
                     found.costs);
    bool has_internal_pingpong = was_fitted_on(one.platform, "pingpong", "mpi internal");
    if (has_internal_pingpong)
        read_shared_memory(platform->node.internal, found.costs);
    if (!platform->node.device.is_gpu && platform->node.ranks >= FEWEST_FILLING_RANKS)
        read_node(&platform->node, has_internal_pingpong, found.costs);
    return found;
}

/* Appends each machine's mean of a cost. The findings of a machine are neighbours. */
static void gather(const GArray *findings, int cost, GArray *values)
{
    double sum = 0, count = 0;
    for (guint i = 0; i < findings->len; i++) {
        const finding *one = &g_array_index(findings, finding, i);
        if (!isnan(one->costs[cost])) {
            sum += MAX(one->costs[cost], 0);
            count++;
        }
        if (count > 0 && (i + 1 == findings->len || one[1].machine != one->machine)) {
            g_array_append_vals(values, &(double){sum / count}, 1);
            sum = count = 0;
        }
    }
}

/* The standard deviation of the logarithms, as a factor. A cost of zero has none, and is left out.
 */
static double spread_of(const GArray *values)
{
    g_autofree double *logarithms = g_new(double, values->len + 1);
    size_t count = 0;
    for (guint i = 0; i < values->len; i++)
        if (g_array_index(values, double, i) > 0)
            logarithms[count++] = log(g_array_index(values, double, i));
    return count > 1 ? exp(gsl_stats_sd(logarithms, 1, count)) : 1;
}

static int compare_machines(const void *a, const void *b)
{
    return strcmp(((const finding *)a)->machine, ((const finding *)b)->machine);
}

void fc_derive_costs(fc_diagnostics *diagnostics, char **paths)
{
    g_autoptr(GArray) findings = g_array_new(FALSE, FALSE, sizeof(finding));
    for (char **path = paths; *path && fc_is_ok(diagnostics); path++) {
        finding one = read_finding(diagnostics, *path);
        g_array_append_val(findings, one);
    }
    g_array_sort(findings, compare_machines);
    g_autoptr(GString) costs = g_string_new(HEADER), spreads = g_string_new("spreads:\n");
    for (int cost = 0; cost < FC_TYPICAL_COUNT && fc_is_ok(diagnostics); cost++) {
        const char *key = fc_typical_key(cost)->name;
        g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));
        gather(findings, cost, values);
        if (values->len < 2) {
            fc_fail(diagnostics, FC_NOWHERE, "fewer than two machines show %s", key);
            return;
        }
        double median = gsl_stats_median((double *)(void *)values->data, 1, values->len);
        g_string_append_printf(costs, "%s: %s # of %u machines\n", key,
                               fc_typical_text(cost, median).text, values->len);
        g_string_append_printf(spreads, "  %s: %.2f\n", key, spread_of(values));
    }
    fc_derive_nccl_costs(diagnostics, paths, costs, spreads);
    if (fc_is_ok(diagnostics))
        g_print("%s%s", costs->str, spreads->str);
}
