/* The flags that say what to run. Most come from the kinds of workload. */
#include "cli/workload_flags.h"

#include "base/names.h"

const fc_flag fc_workload_flags[] = {
    {"ranks", "N", "A number, several with commas, or a range such as 2..64", "ranks"},
    {"nodes", "N", "Spread the ranks evenly over this many nodes", "node_count"},
    {"library", "L", "Whose rules choose: openmpi-4.1, mpich-4.1, nccl-2.23, ..., or a rules file",
     "library"},
    {"buffers", "B", "Where the data is: host or device", "buffers"},
    {"method", "M",
     "Time it as a benchmark does: osu, imb, nccl-tests, barrier, loop, ...; several with commas",
     "method"},
    {"iterations", "N", "The calls in such a method's loop", "iterations"},
    {0},
};

/* --help opens with these. Any other flag follows them, so a new one need not be added here. */
#define HELP_ORDER                                                                                 \
    "collective algorithm ranks nodes size total-size datatype root library segment radix window " \
    "protocol channels sizes skew buffers method iterations model exchange batch step-time "       \
    "layouts script atoms"

static int place_in_help(const void *element)
{
    int place = fc_name_index((*(const fc_flag *const *)element)->name, HELP_ORDER);
    return place < 0 ? INT_MAX : place;
}

static int compare_places(const void *left, const void *right)
{
    return place_in_help(left) - place_in_help(right);
}

static void append_table(GPtrArray *flags, const fc_flag *table)
{
    for (const fc_flag *flag = table; flag && flag->name; flag++)
        g_ptr_array_add(flags, (void *)flag);
}

void fc_workload_flags_append(GPtrArray *flags)
{
    GPtrArray *own = g_ptr_array_new();
    append_table(own, fc_workload_flags);
    for (const fc_workload_kind *const *kind = fc_workload_kinds; *kind; kind++)
        append_table(own, (*kind)->flags);
    g_ptr_array_sort(own, compare_places);
    g_ptr_array_extend_and_steal(flags, own);
}

bool fc_workload_flag_is_input(const char *name)
{
    for (const fc_workload_kind *const *kind = fc_workload_kinds; *kind; kind++)
        if ((*kind)->file_flags && fc_name_index(name, (*kind)->file_flags) >= 0)
            return true;
    return false;
}

void fc_workload_flags_select(fc_diagnostics *diagnostics, const fc_value *flags,
                              fc_value **scenario)
{
    const char *in_file = fc_read_text(diagnostics, fc_value_get(*scenario, "workload"), "kind",
                                       fc_workload_kinds[0]->name);
    const fc_workload_kind *selected = NULL;
    for (const fc_workload_kind *const *kind = fc_workload_kinds; *kind; kind++) {
        const fc_value *flag = (*kind)->flags ? fc_value_get(flags, (*kind)->flags[0].name) : NULL;
        if (flag && selected)
            fc_fail(diagnostics, flag->at,
                    "--%s and --%s name different workloads; keep one of the two flags",
                    selected->flags[0].name, (*kind)->flags[0].name);
        if (flag)
            selected = *kind;
    }
    if (!selected || fc_name_equal(in_file, selected->name))
        return;
    fc_value_set(scenario, "workload", NULL);
    fc_value_set_text(scenario, "workload.kind", selected->name, FC_NOWHERE);
    if (selected->fixes_ranks)
        fc_value_set(scenario, "ranks", NULL);
}
