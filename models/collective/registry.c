/* The table of all algorithms. */
#include "models/collective/registry.h"

#include "base/names.h"

#define ALGORITHMS(ROW)                                                                            \
    ROW(fc_allreduce_ring)                                                                         \
    ROW(fc_allreduce_recursive_doubling)                                                           \
    ROW(fc_allreduce_rabenseifner)                                                                 \
    ROW(fc_bcast_binomial)                                                                         \
    ROW(fc_allgather_ring)                                                                         \
    ROW(fc_alltoall_pairwise)                                                                      \
    ROW(fc_alltoall_linear)                                                                        \
    ROW(fc_gather_linear)                                                                          \
    ROW(fc_barrier_dissemination)                                                                  \
    ROW(fc_pingpong_blocking)

#define DECLARE(algorithm) extern const fc_algorithm algorithm;
#define ADDRESS(algorithm) &(algorithm),
ALGORITHMS(DECLARE)
const fc_algorithm *const fc_algorithms[] = {ALGORITHMS(ADDRESS) NULL};

const fc_algorithm *fc_algorithm_read(fc_reader *reader, const fc_collective *collective,
                                      const fc_value *name)
{
    g_autoptr(GString) known = g_string_new("auto all");
    for (const fc_algorithm *const *row = fc_algorithms; *row; row++) {
        if ((*row)->collective != fc_collective_id_of(collective))
            continue;
        if (fc_name_equal(name->text, (*row)->name) || fc_name_equal(name->text, "auto"))
            return *row;
        g_string_append_printf(known, " %s", (*row)->name);
    }
    g_autofree char *what = g_strdup_printf("%s algorithm", collective->name);
    fc_reader_unknown(reader, name, what, known->str);
    return NULL;
}
