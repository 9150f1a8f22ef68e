/* Finds what a platform's calibration knows of a finished run, and what limits that run. */
#include "base/names.h"
#include "sim/run/facts.h"
#include "sim/study/ranges.h"

/* Below these sizes, latencies and overheads are most of a call's time. */
static const double MPI_SHORT_BYTES = 32 << 10, NCCL_SHORT_BYTES = 4 << 20;

static bool holds(const fc_point *point, int fact)
{
    const char *facts = fc_json_get_text(json_object_get(point->result, FC_FACTS_KEY), "facts");
    return facts && facts[fact] == '1';
}

static double doublings_between(double nodes, double other)
{
    return fabs(log2(nodes / other));
}

/* The node count nearest to the run's, among the calibration's logs of that `part`. 0 if there is
 * none. */
static int nearest_source(const fc_point *point, const char *part)
{
    const fc_value *sources = fc_value_at(point->platform, "calibration.sources");
    double nodes = fc_json_get_number(point->result, "nodes");
    g_auto(fc_diagnostics) quiet = {0};
    int nearest = 0;
    for (guint i = 0; i < fc_value_count(sources); i++) {
        const fc_value *source = fc_value_item(sources, i);
        int own = fc_read_int(&quiet, source, "nodes", 1, INT_MAX, 1);
        if (g_str_equal(fc_read_text(&quiet, source, "part", ""), part) &&
            (!nearest || doublings_between(nodes, own) < doublings_between(nodes, nearest)))
            nearest = own;
    }
    return nearest;
}

static bool has_source_on_network(const fc_point *point)
{
    const fc_value *sources = fc_value_at(point->platform, "calibration.sources");
    g_auto(fc_diagnostics) quiet = {0};
    bool found = false;
    for (guint i = 0; i < fc_value_count(sources); i++)
        found |= fc_read_int(&quiet, fc_value_item(sources, i), "nodes", 1, INT_MAX, 1) > 1;
    return found;
}

bool fc_point_changes(const fc_point *point, const char *keys)
{
    g_auto(GStrv) paths = g_strsplit(keys, " ", -1);
    bool found = false;
    for (char **path = paths; *path; path++) {
        g_autofree char *key = g_strconcat("platform.", *path, NULL);
        found |= fc_value_at(point->overrides, *path) != NULL;
        for (guint i = 0; i < fc_value_count(point->settings); i++)
            found |= fc_value_item(point->settings, i)->at.source &&
                     fc_name_is_under(fc_value_key(point->settings, i)->text, key);
    }
    return found;
}

/* A correction was measured on the hardware as it is described, and under the default link model.
 */
static bool is_what_if(const fc_point *point)
{
    return !holds(point, FC_SHARES_LINKS) ||
           fc_point_changes(point,
                            "network.link nodes.internal nodes.device nodes.nics nodes.striping "
                            "nodes.pcie nodes.gpudirect nodes.domain_size "
                            "nodes.memory_bandwidth nodes.cached_bandwidth nodes.cache_per_rank "
                            "nodes.busy_overhead nodes.device_overhead "
                            "nodes.reduction_rate nodes.copy_rate nodes.copy_overhead nodes.cache "
                            "nccl adjust faults");
}

/* MPI's costs on host buffers say little about those on device buffers, nor RDMA's about sockets'.
 */
static bool uses_other_software(const fc_point *point, const char *kind)
{
    const fc_value *corrections = fc_value_get(point->platform, "corrections");
    g_auto(fc_diagnostics) quiet = {0};
    bool has_any = false, has_buffers = false;
    for (guint i = 0; g_str_equal(kind, "mpi") && i < fc_value_count(corrections); i++) {
        const fc_value *one = fc_value_item(corrections, i);
        if (fc_value_get(one, "protocol"))
            continue;
        has_any = true;
        has_buffers |= fc_read_choice(&quiet, one, "buffers", "host device", 0) ==
                       point->links.has_device_buffers;
    }
    return (has_any && !has_buffers) || fc_point_changes(point, "network.transport");
}

/* The corrections know which calls they cover. Those of NCCL count domains, and not nodes. */
static void find_basis(const fc_point *point, fc_circumstances *self)
{
    const json_t *result = point->result;
    double nodes = fc_json_get_number(result, "nodes");
    int domains = fc_result_domains(result);
    g_autofree char *part = g_strconcat(self->kind, domains > 1 ? " network" : " internal", NULL);
    int calibrated = nearest_source(point, part),
        measured = (int)fc_json_get_number(result, "measured_nodes");
    if (uses_other_software(point, self->kind))
        measured = calibrated = 0;
    self->basis = measured && !is_what_if(point) ? FC_MEASURED
                  : measured || calibrated       ? FC_CALIBRATED
                                                 : FC_PRESETS;
    if (measured && g_str_equal(self->kind, "nccl"))
        nodes = domains;
    self->doublings = doublings_between(nodes, measured     ? measured
                                               : calibrated ? calibrated
                                                            : MIN(nodes, 2));
}

static fc_circumstances of_calls(const fc_point *point)
{
    const json_t *result = point->result;
    const char *name = fc_json_get_text(result, "collective");
    bool is_nccl = holds(point, FC_RUNS_NCCL), is_paired = name && fc_collective_find(name)->paired;
    double network_bytes = fc_json_get_number(result, "network_bytes"),
           messages = MAX(fc_json_get_number(result, "messages"), 1),
           time_s = fc_json_get_number(result, "time_s"),
           factor = fc_json_get_number(result, "correction");
    double bytes = json_object_get(result, "bytes")
                       ? fc_json_get_number(result, is_nccl ? "total_bytes" : "bytes")
                       : network_bytes / messages;
    /* The time of a pattern of pairs is that of one message. */
    double node_bytes =
        is_paired ? network_bytes / messages : network_bytes / fc_json_get_number(result, "nodes");
    if (holds(point, FC_REDUCES_IN_SWITCHES)) /* half of the bytes are the switches' answers */
        node_bytes /= 2;
    fc_circumstances self = {.kind = is_nccl ? "nccl" : "mpi",
                             .is_collective = !is_paired,
                             .is_latency_bound =
                                 bytes<(is_nccl ? NCCL_SHORT_BYTES : MPI_SHORT_BYTES),
                                       .is_near_switch = json_object_get(result, "near_switch"),
                                       .network_share = time_s> 0
                                     ? MIN(node_bytes / point->links.node_Bps / time_s, 1)
                                     : 0,
                             .misfit = factor > 0 ? fabs(log(factor)) : 0};
    find_basis(point, &self);
    return self;
}

/* Most of a step's error is that of its computation, so that decides the basis. */
static fc_circumstances of_steps(const fc_point *point, const char *kind)
{
    const json_t *jobs = json_object_get(point->result, "jobs"),
                 *job = jobs ? json_array_get(jobs, 0) : point->result;
    const char *from = fc_json_get_text(job, "compute_from");
    bool is_estimated = from && fc_name_index(from, "device example") >= 0;
    double time_s = fc_json_get_number(job, "time_s"),
           nodes = fc_json_get_number(point->result, "nodes");
    int calibrated = nearest_source(point, kind);
    return (fc_circumstances){
        .kind = kind,
        .basis = calibrated || !is_estimated ? FC_CALIBRATED : FC_PRESETS,
        .doublings = doublings_between(nodes, MAX(calibrated, 1)),
        .network_share = time_s > 0 ? fc_json_get_number(job, "communication_s") / time_s : 0};
}

bool fc_point_circumstances(const fc_point *point, fc_circumstances *circumstances)
{
    bool has_steps = fc_name_index(point->kind->name, "training md") >= 0;
    *circumstances = has_steps ? of_steps(point, point->kind->name) : of_calls(point);
    circumstances->nodes = (int)fc_json_get_number(point->result, "nodes");
    circumstances->has_unmeasured_sockets =
        holds(point, FC_USES_SOCKETS) &&
        (!has_source_on_network(point) || fc_point_changes(point, "network.transport"));
    return fc_value_get(point->platform, "calibration") || holds(point, FC_USES_CURVES) ||
           holds(point, FC_RUNS_NCCL) || (has_steps && circumstances->basis == FC_PRESETS) ||
           (point->links.network_is_preset && holds(point, FC_LINK_IS_USED)) ||
           (point->links.internal_is_preset && holds(point, FC_LINK_FACT_COUNT + FC_LINK_IS_USED));
}
