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

/* A run with remote or shared GPUs is compared with the same run on ordinary ones. */
static fc_value *reference(const fc_value *workload, const json_t *described, int index)
{
    return index == 0 && json_object_get(described, "gpu_location") ? fc_gpus_at_hand(workload)
                                                                    : NULL;
}

static void conclude(json_t *result, const double *references_s)
{
    static const char *const training_only[] = {"input_s", "bubble_s", "scheduling_s",
                                                "imbalance_s"};
    double steps = fc_json_get_number(result, "steps");
    if (references_s && json_object_get(result, "gpu_location") && references_s[0] > 0)
        json_object_set_new(result, "slowdown",
                            json_real(fc_json_get_number(result, "time_s") / references_s[0]));
    for (size_t i = 0; i < G_N_ELEMENTS(training_only); i++)
        json_object_del(result, training_only[i]);
    if (fc_json_get_number(result, "time_s") > 0)
        json_object_set_new(result, "steps_per_s",
                            json_real(steps / fc_json_get_number(result, "time_s")));
}

static const fc_flag flags[] = {
    {"atoms", "N", "Run molecular dynamics with LAMMPS's pattern on this many atoms",
     "workload.atoms"},
    {0},
};

static const fc_subject subjects[] = {
    {"atoms", "atoms", FC_SHOW_COUNT, "molecular dynamics of ", " atoms", " atom"},
    {"steps", "steps", FC_SHOW_COUNT, "", " steps", " step"},
    {"grid", "grid", FC_SHOW_TEXT, "grid ", "", ""},
    {0},
};

static const fc_column columns[] = {
    FC_TIME_COLUMNS,
    {"slowdown", "slowdown", FC_SHOW_FACTOR},
    {"steps_per_s", "steps/s", FC_SHOW_RATE},
    {"compute_s", "compute", FC_SHOW_TIME},
    {"communication_s", "communication", FC_SHOW_TIME},
    {"gpu_access_s", "GPU access", FC_SHOW_TIME},
    {0},
};

static void prepare_table(json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!json_object_get(json_array_get(rows, i), "gpu_location"))
            json_object_del(json_array_get(rows, i), "gpu_access_s");
}

static char *note(const json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!g_strcmp0(fc_json_get_text(json_array_get(rows, i), "compute_from"), "example"))
            return g_strdup("Computation is timed as the Lennard-Jones benchmark on one Xeon core. "
                            "Give your own pair_time, or calibrate the platform on a LAMMPS log.");
    return NULL;
}

const fc_workload_kind fc_workload_md = {
    .name = "md",
    .summary = "molecular dynamics with LAMMPS's pattern, on CPUs or on GPUs near or far",
    .key_table = &fc_md_keys,
    .flags = flags,
    .expand = expand,
    .describe = describe,
    .build = build,
    .reference = reference,
    .conclude = conclude,
    .table = {.subjects = subjects,
              .columns = columns,
              .shown_keys = "atoms",
              .prepare = prepare_table,
              .note = note},
    .preset_folders = FC_SYSTEM_FOLDER,
    .times_itself = true,
};
