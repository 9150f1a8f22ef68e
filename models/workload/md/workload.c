/* The workload of molecular dynamics with LAMMPS's pattern. */
#include <math.h>

#include "models/workload/md/system.h"
#include "models/workload/workload.h"

static void describe(fc_diagnostics *diagnostics, const fc_value *workload,
                     const fc_environment *environment, json_t *result)
{
    fc_md md = fc_md_read(diagnostics, workload, environment, result);
    if (!fc_is_ok(diagnostics))
        return;
    fc_md_traffic traffic = fc_md_count_traffic(&md, environment->placement->ranks);
    json_object_update_new(result,
                           json_pack("{soso}", "p2p_messages", fc_json_count(traffic.messages),
                                     "p2p_bytes", fc_json_count(traffic.bytes)));
}

static void expand(fc_diagnostics *diagnostics, const fc_value *workload,
                   const fc_environment *environment G_GNUC_UNUSED, GPtrArray *points)
{
    const fc_value *given = fc_value_get(workload, "atoms");
    g_autoptr(fc_value) atoms = given ? fc_series_read(diagnostics, given, fc_parse_number) : NULL;
    g_ptr_array_add(points, fc_value_ref(workload));
    fc_points_multiply(diagnostics, points, "atoms", atoms);
}

static fc_program *build(fc_diagnostics *diagnostics, const fc_value *workload,
                         const fc_environment *environment)
{
    g_autoptr(json_t) unused = json_object();
    fc_md md = fc_md_read(diagnostics, workload, environment, unused);
    fc_routine *routine =
        fc_is_ok(diagnostics) ? fc_md_routine(diagnostics, &md, environment) : NULL;
    if (!routine)
        return NULL;
    GPtrArray *routines = g_ptr_array_new_with_free_func(fc_routine_free);
    g_ptr_array_add(routines, routine);
    return fc_routines_program(diagnostics, routines);
}

static fc_value *baseline(const fc_value *workload, const json_t *described, int index)
{
    return index == 0 && json_object_get(described, "gpu_location") ? fc_gpus_at_hand(workload)
                                                                    : NULL;
}

static void conclude(json_t *result, const double *baselines_s)
{
    static const char *const others[] = {"input_s", "bubble_s", "scheduling_s"};
    double steps = fc_json_get_number(result, "steps");
    if (baselines_s && json_object_get(result, "gpu_location") && baselines_s[0] > 0)
        json_object_set_new(result, "slowdown",
                            json_real(fc_json_get_number(result, "time_s") / baselines_s[0]));
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        json_object_del(result, others[i]);
    if (fc_json_get_number(result, "time_s") > 0)
        json_object_set_new(result, "steps_per_s",
                            json_real(steps / fc_json_get_number(result, "time_s")));
}

const fc_workload_kind fc_workload_md = {
    .name = "md",
    .summary = "molecular dynamics with LAMMPS's pattern, on CPUs or on GPUs near or far",
    .keys = "kind " FC_MD_KEYS,
    .expand = expand,
    .describe = describe,
    .build = build,
    .baseline = baseline,
    .conclude = conclude,
    .times_itself = true,
};
