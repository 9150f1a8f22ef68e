/* Reads the kind of a workload, and has the table of those that a job can be. */
#include "models/workload/job_kinds.h"

const fc_workload_kind *const fc_job_kinds[] = {FC_JOB_KINDS(FC_ADDRESS_OF_KIND) NULL};

char *fc_kinds_names(const fc_workload_kind *const *kinds)
{
    GString *names = g_string_new(NULL);
    for (const fc_workload_kind *const *kind = kinds; *kind; kind++)
        g_string_append_printf(names, "%s%s", names->len ? " " : "", (*kind)->name);
    return g_string_free(names, FALSE);
}

static bool has_all_keys(const fc_workload_kind *kind, const fc_value *workload)
{
    for (guint i = 0; i < workload->keys->len; i++)
        if (!fc_keys_find(kind->key_table, fc_value_key(workload, i)->text))
            return false;
    return true;
}

/* A workload whose `kind` was forgotten is taken for the default kind. If another kind has all of
 * its keys, naming that kind helps more than "unknown key". */
static void suggest_kind(fc_diagnostics *diagnostics, const fc_value *workload,
                         const fc_workload_kind *const *kinds)
{
    const fc_workload_kind *usual = kinds[0];
    if (!workload || !workload->keys || has_all_keys(usual, workload))
        return;
    g_autoptr(GString) fitting = g_string_new(NULL);
    for (const fc_workload_kind *const *other = kinds; *other; other++)
        if (has_all_keys(*other, workload))
            g_string_append_printf(fitting, "%s'kind: %s'", fitting->len ? " or " : "",
                                   (*other)->name);
    if (fitting->len)
        fc_fail(diagnostics, workload->at,
                "these are not the keys of a workload of kind %s; give %s", usual->name,
                fitting->str);
}

const fc_workload_kind *fc_kinds_read(fc_diagnostics *diagnostics, const fc_value *workload,
                                      const fc_workload_kind *const *kinds,
                                      const fc_key_table *keys)
{
    fc_kind_choice chosen = {0};
    fc_keys_fill(diagnostics, workload, keys, &chosen);
    if (chosen.kind == 0)
        suggest_kind(diagnostics, workload, kinds);
    const fc_workload_kind *kind = kinds[chosen.kind];
    return fc_keys_check(diagnostics, workload, kind->key_table) ? kind : NULL;
}

static char *list_names(void)
{
    return fc_kinds_names(fc_job_kinds);
}

static const fc_key_table *key_table_of(int index)
{
    return fc_job_kinds[index] ? fc_job_kinds[index]->key_table : NULL;
}

static const fc_key rows[] = {{"kind", FC_KEY_CHOICE, "collective", FC_FIELD(fc_kind_choice, kind),
                               .list_choices = list_names,
                               .meaning = "Any kind of workload but `jobs`"},
                              {0}};
const fc_key_table fc_job_workload_keys = {"job_workload", "a job's workload", rows,
                                           .kind_table = key_table_of,
                                           .summary = "What the ranks of one of several jobs do."};

const fc_workload_kind *fc_job_read_kind(fc_diagnostics *diagnostics, const fc_value *workload)
{
    return fc_kinds_read(diagnostics, workload, fc_job_kinds, &fc_job_workload_keys);
}
