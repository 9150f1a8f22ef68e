/* The workload of one collective, on all the ranks or on groups of them. */
#include "models/workload/workload.h"
#include "base/names.h"
#include "models/collective/lua/lua_algorithm.h"
#include "models/collective/registry.h"
#include "models/workload/collective/groups.h"
#include "models/workload/collective/pair.h"
#include "models/workload/collective/sequence.h"

#define USUAL_SIZES "8..64MiB"

static const fc_key key_rows[] = {
    FC_KIND_KEY, {FC_INCLUDE(fc_call_keys)}, {FC_INCLUDE(fc_group_keys)}, {0}};
static const fc_key_table keys = {"collective_workload", "a workload of kind collective", key_rows,
                                  .summary =
                                      "One [collective](collectives.md). This is the default kind. "
                                      "Without a size, it runs `" USUAL_SIZES "`."};

static const fc_collective *read_collective(fc_diagnostics *diagnostics, const fc_value *workload)
{
    return fc_collective_read(diagnostics,
                              fc_read_required(diagnostics, workload, "collective", "allreduce"));
}

/* An algorithm in Lua declares its collective, so the workload may leave that out. */
static void imply_collective(fc_diagnostics *diagnostics, fc_value **scenario)
{
    const fc_value *workload = fc_value_get(*scenario, "workload");
    g_autoptr(fc_value) names =
        fc_series_read(diagnostics, fc_value_get(workload, "algorithm"), NULL);
    const fc_collective *collective = NULL;
    for (guint i = 0; i < fc_value_count(names) && !fc_value_get(workload, "collective"); i++)
        if (!collective && fc_is_lua_file(fc_value_item(names, i)))
            collective = fc_lua_file_collective(diagnostics, fc_value_item(names, i));
    if (collective)
        fc_value_set_text(scenario, "workload.collective", collective->name, names->at);
}

static void imply(fc_diagnostics *diagnostics, const fc_platform *platform, fc_value **scenario)
{
    imply_collective(diagnostics, scenario);
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_value) names =
        fc_series_read(&quiet, fc_value_at(*scenario, "workload.collective"), NULL);
    bool are_paired = fc_value_count(names) > 0;
    for (guint i = 0; i < fc_value_count(names); i++) {
        const char *name = fc_value_item(names, i)->text;
        are_paired &= name && fc_collective_find(name) && fc_collective_find(name)->paired;
    }
    if (are_paired)
        fc_imply_pair(diagnostics, platform, scenario);
}

/* Appends the algorithms that "all" stands for: those of the platform's kind of library, MPI or
 * NCCL, that can run on these ranks. Under measured curves there is only the library's own choice.
 */
static void append_all(fc_diagnostics *diagnostics, const fc_value *workload,
                       const fc_environment *environment, fc_value *list)
{
    g_autoptr(fc_value) automatic = fc_value_ref(workload);
    fc_value_set(&automatic, "algorithm", NULL);
    fc_value_set(&automatic, "protocol", NULL);
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_plan) plan = fc_first_group_plan(&quiet, automatic, environment);
    if (!plan) {
        fc_diagnostics_take_error(diagnostics, &quiet);
        return;
    }
    if (plan->is_priced) {
        fc_value_append(list, NULL, fc_value_scalar("auto", list->at));
        return;
    }
    for (const fc_algorithm *const *row = fc_algorithms; *row; row++)
        if (fc_plan_has_alternative(plan, *row))
            fc_value_append(list, NULL, fc_value_scalar((*row)->name, list->at));
}

static fc_value *read_algorithms(fc_diagnostics *diagnostics, const fc_value *workload,
                                 const fc_environment *environment)
{
    g_autoptr(fc_value) names =
        fc_series_read(diagnostics, fc_value_get(workload, "algorithm"), NULL);
    if (!names)
        return NULL;
    fc_value *list = fc_value_new(FC_LIST, names->at);
    for (guint i = 0; i < fc_value_count(names) && fc_is_ok(diagnostics); i++)
        if (fc_name_equal(fc_value_item(names, i)->text, "all"))
            append_all(diagnostics, workload, environment, list);
        else
            fc_value_append(list, NULL, fc_value_ref(fc_value_item(names, i)));
    return list;
}

/* Appends each of `workloads` under every protocol with which NCCL could choose its algorithm. */
static void append_all_protocols(fc_diagnostics *diagnostics, const GPtrArray *workloads,
                                 const fc_environment *environment, GPtrArray *points)
{
    g_auto(GStrv) protocols = g_strsplit(FC_NCCL_PROTOCOL_NAMES, " ", -1);
    guint first = points->len;
    fc_position at = FC_NOWHERE;
    for (guint i = 0; i < workloads->len && fc_is_ok(diagnostics); i++)
        for (char **protocol = protocols; *protocol; protocol++) {
            g_autoptr(fc_value) one = fc_value_ref(workloads->pdata[i]);
            at = fc_value_get(one, "protocol")->at;
            fc_value_set_text(&one, "protocol", *protocol, at);
            g_auto(fc_diagnostics) quiet = {0};
            g_autoptr(fc_plan) plan = fc_first_group_plan(&quiet, one, environment);
            if (!plan && !protocol[1]) /* every algorithm has the last protocol */
                fc_diagnostics_take_error(diagnostics, &quiet);
            if (plan && plan->nccl_could_choose)
                g_ptr_array_add(points, g_steal_pointer(&one));
        }
    if (points->len == first)
        fc_fail(
            diagnostics, at,
            "'all' stands for what NCCL could choose, and here that is nothing; name a protocol, "
            "or give --library nccl");
}

static void expand_one(fc_diagnostics *diagnostics, const fc_value *workload,
                       const fc_environment *environment, GPtrArray *points)
{
    const fc_collective *collective = read_collective(diagnostics, workload);
    if (!collective)
        return;
    const char *key = fc_value_get(workload, "total_size") ? "total_size" : "size";
    g_autoptr(fc_value) usual = fc_value_scalar(USUAL_SIZES, workload->at);
    const fc_value *given = fc_value_get(workload, key);
    g_autoptr(fc_value) sizes = fc_series_read(diagnostics, given ? given : usual, fc_parse_size);
    g_autoptr(GPtrArray) own = g_ptr_array_new_with_free_func(fc_value_unref);
    g_ptr_array_add(own, fc_value_ref(workload));
    if (collective->size != FC_SIZE_NONE &&
        !(collective->uneven && fc_value_get(workload, "sizes")))
        fc_points_multiply(diagnostics, own, key, sizes);
    g_autoptr(fc_value) algorithms =
        fc_is_ok(diagnostics) ? read_algorithms(diagnostics, own->pdata[0], environment) : NULL;
    g_autoptr(fc_value) protocols =
        fc_series_read(diagnostics, fc_value_get(workload, "protocol"), NULL);
    fc_points_multiply(diagnostics, own, "algorithm", algorithms);
    if (fc_value_count(protocols) == 1 && fc_name_equal(fc_value_item(protocols, 0)->text, "all")) {
        append_all_protocols(diagnostics, own, environment, points);
        return;
    }
    fc_points_multiply(diagnostics, own, "protocol", protocols);
    g_ptr_array_extend_and_steal(points, g_steal_pointer(&own));
}

static void expand(fc_diagnostics *diagnostics, const fc_value *workload,
                   const fc_environment *environment, GPtrArray *points)
{
    g_autoptr(fc_value) names = fc_series_read(
        diagnostics, fc_read_required(diagnostics, workload, "collective", "allreduce"), NULL);
    for (guint i = 0; i < fc_value_count(names); i++) {
        g_autoptr(fc_value) one = fc_value_ref(workload);
        fc_value_set(&one, "collective", fc_value_item(names, i));
        expand_one(diagnostics, one, environment, points);
    }
}

/* Whether the library would choose differently at a size within a factor of four. A real library's
 * thresholds are often that far from those of its rules here. */
static bool is_near_switch(const fc_value *workload, const fc_environment *environment,
                           const fc_plan *plan)
{
    static const double factors[] = {0.25, 4};
    const char *key = fc_value_get(workload, "total_size") ? "total_size" : "size";
    g_auto(fc_diagnostics) quiet = {0};
    double bytes = (double)fc_read_size(&quiet, workload, key, 0);
    bool differs = false;
    for (size_t i = 0; plan->library && bytes > 0 && i < G_N_ELEMENTS(factors) && !differs; i++) {
        g_autoptr(fc_value) resized = fc_value_ref(workload);
        fc_value_set_figure(&resized, key, ceil(factors[i] * bytes), "");
        g_autoptr(fc_plan) other = fc_first_group_plan(&quiet, resized, environment);
        differs =
            other && (!g_str_equal(other->method.algorithm->name, plan->method.algorithm->name) ||
                      g_strcmp0(other->protocol, plan->protocol) != 0);
    }
    return differs;
}

static void describe(fc_diagnostics *diagnostics, const fc_value *workload,
                     const fc_environment *environment, json_t *result)
{
    g_autoptr(fc_plan) plan = fc_first_group_plan(diagnostics, workload, environment);
    if (!plan)
        return;

    fc_plan_describe(plan, result);
    if (is_near_switch(workload, environment, plan))
        json_object_set_new(result, "near_switch", json_true());
    if (plan->members)
        json_object_set_new(result, "group_ranks", json_integer(plan->call.ranks));
}

/* The seed decides which rank gets which of the skewed blocks. */
static bool depends_on_seed(const fc_value *workload)
{
    const fc_value *skew = fc_value_get(workload, "skew");
    return skew && !(skew->text && g_ascii_strtod(skew->text, NULL) == 0);
}

static fc_source *open_source(fc_diagnostics *diagnostics, const fc_value *workload,
                              const fc_environment *environment)
{
    fc_sequence *sequence = fc_sequence_new(environment->placement->ranks);
    fc_sequence_add_call(diagnostics, sequence, workload, true);
    return fc_sequence_source(sequence);
}

/* Adds the bandwidths. A ping-pong's time is first made that of one way, and a stream's that of one
 * message. */
static void conclude(json_t *result, const double *references_s G_GNUC_UNUSED)
{
    const fc_collective *collective = fc_collective_find(fc_json_get_text(result, "collective"));
    static const char *const times[] = {"time_s", "time_min_s", "time_max_s", "mean_rank_time_s"};
    double messages =
        fc_collective_id_of(collective) == FC_STREAM ? fc_json_get_number(result, "window") : 2;
    for (size_t i = 0; collective->paired && i < G_N_ELEMENTS(times); i++)
        if (json_object_get(result, times[i]))
            json_object_set_new(result, times[i],
                                json_real(fc_json_get_number(result, times[i]) / messages));
    double time_s = fc_json_get_number(result, "time_s");
    double algbw_Bps = time_s > 0 ? fc_json_get_number(result, "total_bytes") / time_s : 0;
    double factor = fc_collective_bus_factor(
        collective, (int)fc_json_get_number(
                        result, json_object_get(result, "group_ranks") ? "group_ranks" : "ranks"));
    json_object_update_new(
        result, json_pack("{sfsf}", "algbw_Bps", algbw_Bps, "busbw_Bps", algbw_Bps * factor));
}

/* A point is named after the algorithm that it asked for. If the library fell back to another, the
 * result says which was asked for. */
static void annotate(const fc_value *workload, json_t *result)
{
    const fc_value *asked = fc_value_get(workload, "algorithm");
    if (!json_object_get(result, "fallback") || !asked || !asked->text)
        return;
    const fc_collective *collective = fc_collective_find(fc_json_get_text(result, "collective"));
    const fc_algorithm *algorithm =
        fc_algorithm_find(fc_collective_id_of(collective), asked->text, false);
    if (algorithm && g_strcmp0(algorithm->name, fc_json_get_text(result, "algorithm")) != 0)
        json_object_set_new(result, "requested", json_string(algorithm->name));
}

static const fc_flag flags[] = {
    {"collective", "C", "allreduce, bcast, ... ('fabricast list algorithms')",
     "workload.collective"},
    {"algorithm", "A", "A name or a Lua file, several with commas, auto (the default) or all",
     "workload.algorithm"},
    {"size", "S", "As the MPI call counts it: 1MiB, several, or a range such as 8..1GiB",
     "workload.size"},
    {"total-size", "S", "The same as nccl-tests counts it, with all P blocks",
     "workload.total_size"},
    {"datatype", "T", "The elements' type (default float32)", "workload.datatype"},
    {"root", "RANK", "The root of a rooted collective (default 0)", "workload.root"},
    {"segment", "S", "The segment size of a pipelined algorithm; 0 for none", "workload.segment"},
    {"radix", "R", "The radix of a k-nomial tree, or the number of chains", "workload.radix"},
    {"window", "W", "How many messages an algorithm posts together, or all", "workload.window"},
    {"protocol", "P", "Force NCCL's protocol: ll, ll128, simple, or all that it may choose",
     "workload.protocol"},
    {"channels", "N", "Force the number of NCCL's channels", "workload.channels"},
    {"sizes", "FILE", "The block sizes of allgatherv or alltoallv", "workload.sizes"},
    {"skew", "X", "Or skew them by Zipf's law with this exponent", "workload.skew"},
    {0},
};

static const fc_subject subjects[] = {{"collective", "collective", FC_SHOW_TEXT, "", "", ""}, {0}};

static const fc_column columns[] = {
    {"bytes", "size", FC_SHOW_SIZE},
    {"label", "algorithm", FC_SHOW_TEXT},
    {"protocol", "protocol", FC_SHOW_TEXT},
    {"channels", "channels", FC_SHOW_COUNT},
    {"segment_bytes", "segment", FC_SHOW_SIZE},
    FC_TIME_COLUMNS,
    {"correction", "correction", FC_SHOW_FACTOR},
    {"algbw_Bps", "algbw", FC_SHOW_BANDWIDTH},
    {"busbw_Bps", "busbw", FC_SHOW_BANDWIDTH},
    {0},
};

/* A barrier has no bandwidth, and NCCL's segments follow from its protocol. */
static void prepare_table(json_t *rows)
{
    if (fc_rows_largest(rows, "bytes") == 0)
        fc_rows_drop(rows, "algbw_Bps busbw_Bps");
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (json_object_get(json_array_get(rows, i), "protocol"))
            json_object_del(json_array_get(rows, i), "segment_bytes");
}

const fc_workload_kind fc_workload_collective = {
    .name = "collective",
    .summary = "one collective or point-to-point pattern",
    .key_table = &keys,
    .alternative_keys = {"size", "total_size"},
    .flags = flags,
    .file_flags = "algorithm sizes",
    .imply = imply,
    .expand = expand,
    .describe = describe,
    .depends_on_seed = depends_on_seed,
    .open = open_source,
    .conclude = conclude,
    .annotate = annotate,
    .table = {.subjects = subjects,
              .columns = columns,
              .shown_keys = "collective algorithm protocol channels size",
              .prepare = prepare_table},
    .runs_in_steps = true,
};
