/* The workload of several collectives and computations, which each rank enters in order. */
#include "models/workload/collective/groups.h"
#include "models/workload/collective/sequence.h"
#include "models/workload/workload.h"

enum { MOST_CALLS = 255 };

typedef struct {
    bool computes, blocking;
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

static const fc_value *read_list(fc_diagnostics *diagnostics, const fc_value *workload)
{
    const fc_value *calls = fc_read_list(
        diagnostics,
        fc_read_required(diagnostics, workload, "calls", "[{collective: allreduce, size: 1MiB}]"),
        NULL);
    if (calls && (fc_value_count(calls) == 0 || fc_value_count(calls) > MOST_CALLS))
        fc_fail(diagnostics, calls->at, "give from 1 to %d calls", MOST_CALLS);
    return calls;
}

static entry_keys read_entry(fc_diagnostics *diagnostics, const fc_value *call)
{
    entry_keys own = {.computes = fc_value_get(call, "compute")};
    fc_keys_read(diagnostics, call, own.computes ? &computation_keys : &entry_table, &own);
    return own;
}

static json_t *describe_entry(fc_diagnostics *diagnostics, const fc_value *call,
                              const fc_environment *environment)
{
    entry_keys own = read_entry(diagnostics, call);
    if (own.computes)
        return json_pack("{sf}", "compute_s", own.compute_s);
    json_t *described = json_pack("{sb}", "blocking", own.blocking);
    g_autoptr(fc_plan) plan =
        fc_is_ok(diagnostics) ? fc_first_group_plan(diagnostics, call, environment) : NULL;
    if (plan) {
        fc_plan_describe(plan, described);
        json_object_set_new(described, "group_ranks", json_integer(plan->call.ranks));
    }
    return described;
}

static void describe(fc_diagnostics *diagnostics, const fc_value *workload,
                     const fc_environment *environment, json_t *result)
{
    const fc_value *calls = read_list(diagnostics, workload);
    json_t *described = json_array();
    for (guint i = 0; i < fc_value_count(calls) && fc_is_ok(diagnostics); i++)
        json_array_append_new(described,
                              describe_entry(diagnostics, fc_value_item(calls, i), environment));
    json_object_set_new(result, "calls", described);
}

static fc_source *open_source(fc_diagnostics *diagnostics, const fc_value *workload,
                              const fc_environment *environment)
{
    const fc_value *calls = read_list(diagnostics, workload);
    fc_sequence *sequence = fc_sequence_new(environment->placement->ranks);
    for (guint i = 0; i < fc_value_count(calls) && fc_is_ok(diagnostics); i++) {
        const fc_value *call = fc_value_item(calls, i);
        entry_keys own = read_entry(diagnostics, call);
        if (own.computes)
            fc_sequence_add_compute(sequence, own.compute_s);
        else
            fc_sequence_add_call(diagnostics, sequence, call, own.blocking);
    }
    return fc_sequence_source(sequence);
}

static const fc_column columns[] = {FC_TIME_COLUMNS, {0}};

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
    .open = open_source,
    .table = {.columns = columns,
              .shows_messages = true,
              .details = {"calls", "The calls", call_columns}},
    .runs_in_steps = true,
};
