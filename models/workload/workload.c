/* The table of the kinds of workload. A new kind is a row in job_kinds.h. */
#include "models/workload/job_kinds.h"

FC_DECLARE_KIND(fc_workload_jobs)
const fc_workload_kind *const fc_workload_kinds[] = {FC_JOB_KINDS(FC_ADDRESS_OF_KIND)
                                                         FC_ADDRESS_OF_KIND(fc_workload_jobs) NULL};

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
    return fc_kinds_names(fc_workload_kinds);
}

static const fc_key_table *key_table_of(int index)
{
    return fc_workload_kinds[index] ? fc_workload_kinds[index]->key_table : NULL;
}

static const fc_key rows[] = {{"kind", FC_KEY_CHOICE, "collective", FC_FIELD(fc_kind_choice, kind),
                               .list_choices = list_names,
                               .meaning = "The kind of workload, which decides its other keys"},
                              {0}};
const fc_key_table fc_workload_keys = {"workload", "a workload", rows, .kind_table = key_table_of,
                                       .summary = "What the ranks do."};

const fc_workload_kind *fc_workload_read_kind(fc_diagnostics *diagnostics, const fc_value *workload)
{
    return fc_kinds_read(diagnostics, workload, fc_workload_kinds, &fc_workload_keys);
}
