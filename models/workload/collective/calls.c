/* The workload of several collectives and computations, which each rank enters in order. */
#include "models/workload/collective/groups.h"

static GArray *read_entries(fc_diagnostics *diagnostics, const fc_value *workload,
                            const fc_environment *environment, bool first_only)
{
    const fc_value *calls = fc_read_list(
        diagnostics,
        fc_read_required(diagnostics, workload, "calls", "[{collective: allreduce, size: 1MiB}]"),
        NULL);
    if (calls && (fc_value_count(calls) == 0 || fc_value_count(calls) > FC_MOST_ENTRIES))
        fc_fail(diagnostics, calls->at, "give from 1 to %d calls", FC_MOST_ENTRIES);
    GArray *entries = fc_entries_new();
    for (guint i = 0; i < fc_value_count(calls) && fc_is_ok(diagnostics); i++) {
        const fc_value *call = fc_value_item(calls, i);
        bool computes = fc_value_get(call, "compute");
        if (!fc_read_keys(diagnostics, call, computes ? "a computation" : "a call",
                          computes ? "compute" : FC_CALL_KEYS " group blocking compute"))
            break;
        fc_entry entry = {
            .plans = computes ? NULL : fc_groups_plan(diagnostics, call, environment, first_only),
            .compute_s = fc_read_quantity(diagnostics, call, "compute", fc_parse_time, 0),
            .blocking = fc_read_bool(diagnostics, call, "blocking", true)};
        g_array_append_val(entries, entry);
    }
    return entries;
}

static void describe(fc_diagnostics *diagnostics, const fc_value *workload,
                     const fc_environment *environment, json_t *result)
{
    g_autoptr(GArray) entries = read_entries(diagnostics, workload, environment, true);
    json_t *calls = json_array();
    for (guint i = 0; i < entries->len && fc_is_ok(diagnostics); i++) {
        const fc_entry *entry = &g_array_index(entries, fc_entry, i);
        json_t *call = entry->plans ? json_pack("{sb}", "blocking", entry->blocking)
                                    : json_pack("{sf}", "compute_s", entry->compute_s);
        if (entry->plans) {
            const fc_plan *plan = entry->plans->pdata[0];
            fc_plan_describe(plan, call);
            json_object_set_new(call, "group_ranks", json_integer(plan->call.ranks));
        }
        json_array_append_new(calls, call);
    }
    json_object_set_new(result, "calls", calls);
}

static fc_program *build(fc_diagnostics *diagnostics, const fc_value *workload,
                         const fc_environment *environment)
{
    return fc_entries_program(diagnostics, read_entries(diagnostics, workload, environment, false),
                              environment->placement->ranks);
}

static const fc_column columns[] = {FC_TIME_COLUMNS, {"messages", "messages", FC_SHOW_COUNT}, {0}};

static const fc_column call_columns[] = {
    {"collective", "call", FC_SHOW_TEXT},   {"group_ranks", "ranks", FC_SHOW_COUNT},
    {"bytes", "size", FC_SHOW_SIZE},        {"algorithm", "algorithm", FC_SHOW_TEXT},
    {"protocol", "protocol", FC_SHOW_TEXT}, {"blocking", "blocking", FC_SHOW_TEXT},
    {"compute_s", "compute", FC_SHOW_TIME}, {0},
};

const fc_workload_kind fc_workload_calls = {
    .name = "calls",
    .summary = "several collectives and computations, on groups of ranks, blocking or not",
    .keys = "kind calls",
    .describe = describe,
    .build = build,
.table = {.columns = columns, .details = {"calls", "The calls", call_columns}},
    .runs_in_steps = true,
};
