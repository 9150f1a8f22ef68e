/* The workload of several collectives and computations, which each rank enters in order. */
#include "models/workload/collective/groups.h"

typedef struct {
    bool blocking;
    double compute_s;
} entry_keys;

static const fc_key computation_rows[] = {
    {"compute", FC_KEY_TIME, FC_FIELD(entry_keys, compute_s),
     .meaning = "Computes for this long instead of making a call. Such an entry has no other key"},
    {0}};
static const fc_key_table computation_keys = {"computation", "a computation", computation_rows,
                                              .summary = "Computation between calls."};

static const fc_key entry_rows[] = {
    {FC_INCLUDE(fc_call_keys)},
    {FC_INCLUDE(fc_group_keys)},
    {"blocking", FC_KEY_BOOL, "true", FC_FIELD(entry_keys, blocking),
     .meaning = "Whether the next entry waits for this call to finish"},
    {FC_INCLUDE(computation_keys), FC_SAME_STRUCT},
    {0}};
static const fc_key_table entry_table = {
    "call", "a call", entry_rows,
    .summary = "An entry of `calls`: a collective, with one value for each key, or computation."};

static const fc_key key_rows[] = {FC_KIND_KEY,
                                  {"calls", FC_KEY_MAPPING, .shape = FC_LIST_ONLY,
                                   .table = &entry_table, .default_text = "required",
                                   .meaning = "The collectives and computations"},
                                  {0}};
static const fc_key_table keys = {"calls_workload", "a workload of kind calls", key_rows,
                                  .summary = "Collectives and computations that every rank enters "
                                             "in order. The run ends when all have finished."};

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
        entry_keys given = {.blocking = true};
        if (!fc_keys_read(diagnostics, call, computes ? &computation_keys : &entry_table, &given))
            break;
        fc_entry entry = {
            .plans = computes ? NULL : fc_groups_plan(diagnostics, call, environment, first_only),
            .compute_s = given.compute_s,
            .blocking = given.blocking};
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
    .key_table = &keys,
    .describe = describe,
    .build = build,
    .table = {.columns = columns, .details = {"calls", "The calls", call_columns}},
    .runs_in_steps = true,
};
