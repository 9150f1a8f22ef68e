/* Adds the ranges to a study's results, and says which measurement would narrow each. */
#include "sim/study/ranges.h"

#include "sim/study/job_ranges.h"

/* A measurement is worth asking for if it narrows the logarithm of a range by this share. */
static const double WORTHWHILE = 0.15;

/* The built-in molecular system was timed on one CPU core, which says little about any other. */
static const double EXAMPLE_FACTOR = 10;

static const double PROFILER_RESOLUTION_S = 1e-6;

int fc_nodes_worth_measuring(int measured_nodes, int nodes)
{
    return nodes / 4 >= 2 * MAX(measured_nodes, 1) ? nodes / 4 : 0;
}

static double width_of(fc_range range)
{
    return log(range.high / range.low);
}

/* The collective itself on two nodes if it has not been measured, and else on a quarter of the
 * job's nodes. A scale-up domain counts as one node. */
static void add_advice(const fc_value *spreads, const fc_circumstances *now, json_t *result)
{
    const char *collective = fc_json_get_text(result, "collective");
    int nodes = fc_result_domains(result), wanted = MIN(nodes, 2);
    if (now->basis == FC_MEASURED)
        wanted = fc_nodes_worth_measuring((int)round(nodes / exp2(now->doublings)), nodes);
    bool is_empty =
        fc_json_get_number(result, "messages") == 0 ||
        (fc_json_get_number(result, "bytes") == 0 && g_strcmp0(collective, "barrier") != 0);
    if (!collective || wanted == 0 || is_empty ||
        !g_str_equal(fc_json_get_text(result, "link_model"), "flow") ||
        (now->basis != FC_MEASURED && json_object_get(result, "measured_nodes")))
        return;
    fc_circumstances then = *now;
    then.basis = FC_MEASURED;
    then.doublings = log2((double)nodes / wanted);
    fc_range range = fc_spreads_range(spreads, &then);
    if (width_of(range) < (1 - WORTHWHILE) * width_of(fc_spreads_range(spreads, now)))
        json_object_update_new(
            result,
            json_pack("{sosf}", "measure_next",
                      json_sprintf("%s on %d %s%s%s", collective, wanted,
                                   json_object_get(result, "domains") ? "scale-up domain" : "node",
                                   wanted > 1 ? "s" : "",
                                   now->basis == FC_CALIBRATED
                                       ? " (with the run's size, algorithm and library)"
                                       : ""),
                      "narrowed_range", range.high / range.low));
}

/* The errors behind a range were seen on fabrics of both kinds, so it is stretched only as far as
 * the second answer. */
static void set_range(json_t *result, fc_range range)
{
    double time_s = fc_json_get_number(result, "time_s"), low_s = range.low * time_s,
           high_s = range.high * time_s, lossless_s = fc_json_get_number(result, "lossless_time_s");
    json_object_update_new(result, json_pack("{sfsf}", "range_low_s",
                                             lossless_s > 0 ? MIN(low_s, lossless_s) : low_s,
                                             "range_high_s", MAX(high_s, lossless_s)));
}

/* Faster collectives save a traced GPU job at most its exposed communication. Slower ones cost it
 * at most their own added time, even if they are hidden now. */
static fc_range of_traced_step(fc_range range, const json_t *result)
{
    double time_s = fc_json_get_number(result, "time_s"),
           exposed = fc_json_get_number(result, "communication_s") / time_s,
           all = MAX(fc_json_get_number(result, "collective_s") / time_s, exposed);
    double resolution = json_object_get(result, "recorded_s")
                            ? MIN(PROFILER_RESOLUTION_S / time_s, 1 - exposed)
                            : 0;
    return (fc_range){1 - MIN((1 - range.low) * all, exposed) - resolution,
                      1 + (range.high - 1) * all + resolution};
}

/* The errors of calls apply only to the part of a program that is not its own computation. No run
 * is faster than its NICs allow. */
static fc_range of_whole_run(fc_range range, const fc_circumstances *circumstances,
                             const json_t *result)
{
    double time_s = fc_json_get_number(result, "time_s"),
           computing = time_s > 0 ? MIN(fc_json_get_number(result, "compute_s") / time_s, 1) : 0;
    if (json_object_get(result, "collective_s") && time_s > 0)
        return of_traced_step(range, result);
    if (!g_strcmp0(fc_json_get_text(result, "compute_from"), "example"))
        return (fc_range){range.low * (1 - computing + computing / EXAMPLE_FACTOR),
                          range.high * (1 - computing + computing * EXAMPLE_FACTOR)};
    if (json_object_get(result, "compute_from") || json_object_get(result, "jobs"))
        return range;
    return (fc_range){MAX(computing + (1 - computing) * range.low, circumstances->network_share),
                      computing + (1 - computing) * range.high};
}

static void add_range(const fc_value *spreads, const fc_point *point)
{
    json_t *result = point->result;
    fc_range range = {1, 1};
    fc_circumstances circumstances;
    bool is_uncertain = fc_point_circumstances(point, &circumstances);
    if (is_uncertain)
        range = fc_spreads_range(spreads, &circumstances);
    double collective_s = fc_json_get_number(result, "collective_s");
    if (collective_s > 0)
        json_object_update_new(result,
                               json_pack("{sfsf}", "collective_low_s", range.low * collective_s,
                                         "collective_high_s", range.high * collective_s));
    if (is_uncertain)
        range = of_whole_run(range, &circumstances, result);
    set_range(result, range);
    const json_t *jobs = json_object_get(result, "jobs");
    for (size_t i = 0; i < json_array_size(jobs); i++)
        set_range(json_array_get(jobs, i), range);
    if (is_uncertain) {
        json_object_set_new(result, "circumstances", fc_circumstances_json(&circumstances));
        add_advice(spreads, &circumstances, result);
    }
    json_object_del(result, "near_switch");
}

void fc_ranges_add(fc_diagnostics *diagnostics, const fc_study *study)
{
    g_autoptr(fc_value) spreads = NULL;
    for (guint i = 0; i < study->len; i++) {
        const fc_point *point = fc_study_point(study, i);
        if (point->wants_only_time || !fc_point_is_finished(point))
            continue;
        if (!spreads)
            spreads = fc_spreads_load(diagnostics);
        fc_ranges_add_by_job(spreads, point, add_range);
    }
}
