/* The table of all algorithms. */
#include "models/collective/registry.h"

#include "base/names.h"

#define ALGORITHMS(ROW)                                                                            \
    ROW(fc_allreduce_ring)                                                                         \
    ROW(fc_allreduce_segmented_ring)                                                               \
    ROW(fc_allreduce_recursive_doubling)                                                           \
    ROW(fc_allreduce_rabenseifner)                                                                 \
    ROW(fc_allreduce_linear)                                                                       \
    ROW(fc_allreduce_reduce_bcast)                                                                 \
    ROW(fc_allreduce_in_network)                                                                   \
    ROW(fc_allreduce_hierarchical)                                                                 \
    ROW(fc_allreduce_leaders)                                                                      \
    ROW(fc_allreduce_han)                                                                          \
    ROW(fc_allreduce_nccl_ring)                                                                    \
    ROW(fc_allreduce_nccl_tree)                                                                    \
    ROW(fc_allreduce_nccl_collnet)                                                                 \
    ROW(fc_allreduce_nccl_nvls)                                                                    \
    ROW(fc_allreduce_nccl_nvls_tree)                                                               \
    ROW(fc_reduce_linear)                                                                          \
    ROW(fc_reduce_chain)                                                                           \
    ROW(fc_reduce_pipeline)                                                                        \
    ROW(fc_reduce_binary)                                                                          \
    ROW(fc_reduce_binomial)                                                                        \
    ROW(fc_reduce_in_order_binary)                                                                 \
    ROW(fc_reduce_rabenseifner)                                                                    \
    ROW(fc_reduce_hierarchical)                                                                    \
    ROW(fc_reduce_leaders)                                                                         \
    ROW(fc_reduce_han)                                                                             \
    ROW(fc_reduce_nccl_ring)                                                                       \
    ROW(fc_bcast_binomial)                                                                         \
    ROW(fc_bcast_knomial)                                                                          \
    ROW(fc_bcast_linear)                                                                           \
    ROW(fc_bcast_chain)                                                                            \
    ROW(fc_bcast_pipeline)                                                                         \
    ROW(fc_bcast_binary_tree)                                                                      \
    ROW(fc_bcast_split_binary_tree)                                                                \
    ROW(fc_bcast_scatter_allgather)                                                                \
    ROW(fc_bcast_scatter_allgather_ring)                                                           \
    ROW(fc_bcast_hierarchical)                                                                     \
    ROW(fc_bcast_leaders)                                                                          \
    ROW(fc_bcast_han)                                                                              \
    ROW(fc_bcast_nccl_ring)                                                                        \
    ROW(fc_allgather_ring)                                                                         \
    ROW(fc_allgather_two_ranks)                                                                    \
    ROW(fc_allgather_bruck)                                                                        \
    ROW(fc_allgather_recursive_doubling)                                                           \
    ROW(fc_allgather_neighbor)                                                                     \
    ROW(fc_allgather_linear)                                                                       \
    ROW(fc_allgather_hierarchical)                                                                 \
    ROW(fc_allgather_han)                                                                          \
    ROW(fc_allgather_nccl_ring)                                                                    \
    ROW(fc_allgather_nccl_pat)                                                                     \
    ROW(fc_allgatherv_ring)                                                                        \
    ROW(fc_allgatherv_two_ranks)                                                                   \
    ROW(fc_allgatherv_bruck)                                                                       \
    ROW(fc_allgatherv_recursive_doubling)                                                          \
    ROW(fc_allgatherv_neighbor)                                                                    \
    ROW(fc_allgatherv_linear)                                                                      \
    ROW(fc_allgatherv_nccl_ring)                                                                   \
    ROW(fc_reduce_scatter_ring)                                                                    \
    ROW(fc_reduce_scatter_pairwise)                                                                \
    ROW(fc_reduce_scatter_recursive_halving)                                                       \
    ROW(fc_reduce_scatter_butterfly)                                                               \
    ROW(fc_reduce_scatter_non_overlapping)                                                         \
    ROW(fc_reduce_scatter_hierarchical)                                                            \
    ROW(fc_reduce_scatter_nccl_ring)                                                               \
    ROW(fc_reduce_scatter_nccl_pat)                                                                \
    ROW(fc_alltoall_pairwise)                                                                      \
    ROW(fc_alltoall_two_ranks)                                                                     \
    ROW(fc_alltoall_linear)                                                                        \
    ROW(fc_alltoall_linear_sync)                                                                   \
    ROW(fc_alltoall_scattered)                                                                     \
    ROW(fc_alltoall_bruck)                                                                         \
    ROW(fc_alltoall_hierarchical)                                                                  \
    ROW(fc_alltoall_nccl_p2p)                                                                      \
    ROW(fc_alltoallv_pairwise)                                                                     \
    ROW(fc_alltoallv_linear)                                                                       \
    ROW(fc_alltoallv_scattered)                                                                    \
    ROW(fc_alltoallv_nccl_p2p)                                                                     \
    ROW(fc_gather_linear)                                                                          \
    ROW(fc_gather_basic_linear)                                                                    \
    ROW(fc_gather_binomial)                                                                        \
    ROW(fc_gather_linear_sync)                                                                     \
    ROW(fc_gather_hierarchical)                                                                    \
    ROW(fc_gather_han)                                                                             \
    ROW(fc_gather_nccl_p2p)                                                                        \
    ROW(fc_scatter_linear)                                                                         \
    ROW(fc_scatter_basic_linear)                                                                   \
    ROW(fc_scatter_binomial)                                                                       \
    ROW(fc_scatter_hierarchical)                                                                   \
    ROW(fc_scatter_han)                                                                            \
    ROW(fc_scatter_nccl_p2p)                                                                       \
    ROW(fc_barrier_recursive_doubling)                                                             \
    ROW(fc_barrier_two_ranks)                                                                      \
    ROW(fc_barrier_dissemination)                                                                  \
    ROW(fc_barrier_linear)                                                                         \
    ROW(fc_barrier_tree)                                                                           \
    ROW(fc_barrier_double_ring)                                                                    \
    ROW(fc_barrier_hierarchical)                                                                   \
    ROW(fc_barrier_han)                                                                            \
    ROW(fc_scan_linear)                                                                            \
    ROW(fc_scan_recursive_doubling)                                                                \
    ROW(fc_pingpong_blocking)                                                                      \
    ROW(fc_stream_one_way)                                                                         \
    ROW(fc_stream_two_way)                                                                         \
    ROW(fc_sendrecv_shift)                                                                         \
    ROW(fc_sendrecv_nccl_p2p)                                                                      \
    ROW(fc_incast_at_once)

#define DECLARE(algorithm) extern const fc_algorithm algorithm;
#define ADDRESS(algorithm) &(algorithm),
ALGORITHMS(DECLARE)
const fc_algorithm *const fc_algorithms[] = {ALGORITHMS(ADDRESS) NULL};

static bool has_name(const fc_algorithm *algorithm, const char *name)
{
    return fc_name_equal(name, algorithm->name) ||
           (algorithm->aliases && fc_name_index(name, algorithm->aliases) >= 0) ||
           (algorithm->nccl && fc_name_equal(name, algorithm->nccl)) ||
           (algorithm->openmpi_number && name[0] == '0' + algorithm->openmpi_number && !name[1]);
}

const fc_algorithm *fc_algorithm_find(fc_collective_id collective, const char *name,
                                      bool under_nccl)
{
    const fc_algorithm *found = NULL;
    for (const fc_algorithm *const *row = fc_algorithms; *row; row++)
        if ((*row)->collective == collective && has_name(*row, name) && (!found || under_nccl))
            found = *row;
    return found;
}

const fc_algorithm *fc_algorithm_of_nccl(fc_collective_id collective, const char *name)
{
    for (const fc_algorithm *const *row = fc_algorithms; *row; row++)
        if ((*row)->collective == collective && (*row)->nccl && fc_name_equal((*row)->nccl, name))
            return *row;
    return NULL;
}

const fc_algorithm *fc_algorithm_read(fc_diagnostics *diagnostics, fc_collective_id collective,
                                      const fc_value *name, bool under_nccl)
{
    if (!name || !fc_read_scalar(diagnostics, name, NULL))
        return NULL;
    const fc_algorithm *found = fc_algorithm_find(collective, name->text, under_nccl);
    if (found)
        return found;
    g_autoptr(GString) known = g_string_new("auto all");
    for (const fc_algorithm *const *row = fc_algorithms; *row; row++)
        if ((*row)->collective == collective)
            g_string_append_printf(known, " %s", (*row)->name);
    g_autofree char *what = g_strdup_printf("%s algorithm", fc_collectives[collective].name);
    fc_fail_unknown(diagnostics, name, what, known->str);
    return NULL;
}
