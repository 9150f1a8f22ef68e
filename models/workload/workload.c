/* The table of the kinds of workload. */
#include "models/workload/workload.h"

#define WORKLOADS(ROW)                                                                             \
    ROW(fc_workload_collective)                                                                    \
    ROW(fc_workload_calls)                                                                         \
    ROW(fc_workload_overlap)                                                                       \
    ROW(fc_workload_replay)                                                                        \
    ROW(fc_workload_training)                                                                      \
    ROW(fc_workload_script)                                                                        \
    ROW(fc_workload_md)                                                                            \
    ROW(fc_workload_jobs)

#define DECLARE(row) extern const fc_workload_kind row;
#define ADDRESS(row) &(row),
WORKLOADS(DECLARE)
const fc_workload_kind *const fc_workload_kinds[] = {WORKLOADS(ADDRESS) NULL};

const fc_workload_kind **fc_workload_kinds_of(const json_t *results)
{
    const fc_workload_kind **found =
        g_new0(const fc_workload_kind *, G_N_ELEMENTS(fc_workload_kinds));
    size_t count = 0;
    for (const fc_workload_kind *const *kind = fc_workload_kinds; *kind; kind++) {
        g_autoptr(json_t) own = fc_rows_where(results, "workload", (*kind)->name);
        if (json_array_size(own) > 0)
            found[count++] = *kind;
    }
    return found;
}

static char *list_names(void)
{
    GString *names = g_string_new(NULL);
    for (const fc_workload_kind *const *kind = fc_workload_kinds; *kind; kind++)
        g_string_append_printf(names, "%s%s", names->len ? " " : "", (*kind)->name);
    return g_string_free(names, FALSE);
}

static const fc_key_table *key_table_of(int index)
{
    return fc_workload_kinds[index] ? fc_workload_kinds[index]->key_table : NULL;
}

typedef struct {
    int kind;
} kind_choice;

static const fc_key rows[] = {{"kind", FC_KEY_CHOICE, "collective", FC_FIELD(kind_choice, kind),
                               .list_choices = list_names,
                               .meaning = "The kind of workload, which decides its other keys"},
                              {0}};
const fc_key_table fc_workload_keys = {"workload", "a workload", rows, .kind_table = key_table_of,
                                       .summary = "What the ranks do."};

static bool has_all_keys(const fc_workload_kind *kind, const fc_value *workload)
{
    for (guint i = 0; i < workload->keys->len; i++)
        if (!fc_keys_find(kind->key_table, fc_value_key(workload, i)->text))
            return false;
    return true;
}

/* A workload whose `kind` was forgotten is taken for the default kind. If another kind has all of
 * its keys, naming that kind helps more than "unknown key". */
static void suggest_kind(fc_diagnostics *diagnostics, const fc_value *workload)
{
    const fc_workload_kind *usual = fc_workload_kinds[0];
    if (!workload || !workload->keys || has_all_keys(usual, workload))
        return;
    g_autoptr(GString) fitting = g_string_new(NULL);
    for (const fc_workload_kind *const *other = fc_workload_kinds; *other; other++)
        if (has_all_keys(*other, workload))
            g_string_append_printf(fitting, "%s'kind: %s'", fitting->len ? " or " : "",
                                   (*other)->name);
    if (fitting->len)
        fc_fail(diagnostics, workload->at,
                "these are not the keys of a workload of kind %s; give %s", usual->name,
                fitting->str);
}

const fc_workload_kind *fc_workload_read_kind(fc_diagnostics *diagnostics, const fc_value *workload)
{
    kind_choice chosen = {0};
    fc_keys_fill(diagnostics, workload, &fc_workload_keys, &chosen);
    if (chosen.kind == 0)
        suggest_kind(diagnostics, workload);
    const fc_workload_kind *kind = fc_workload_kinds[chosen.kind];
    return fc_keys_check(diagnostics, workload, kind->key_table) ? kind : NULL;
}
