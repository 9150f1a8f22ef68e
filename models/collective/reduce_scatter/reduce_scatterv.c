/* Reduce-scatter as a reduce of all the blocks to rank 0, which sends each to its owner. Suits
 * tiny blocks. */
#include "models/collective/algorithm.h"

const fc_algorithm fc_reduce_scatter_non_overlapping = {
    .collective = FC_REDUCE_SCATTER,
    .name = "non-overlapping",
    .aliases = "nonoverlapping",
    .openmpi_number = 1,
    .summary = "the library's reduce, then a linear scatter",
    .idea = "A reduce brings all the sums to rank 0, which sends each to its owner. It is simple, "
            "but every block passes through one rank, so it suits only tiny ones.",
    .cost = "ceil(log2(P))(alpha + P n (beta + gamma)) + alpha + (P-1) n beta",
    .step = fc_composed_step,
    .phases = {{FC_AMONG_ALL, FC_REDUCE, NULL}, {FC_AMONG_ALL, FC_SCATTER, "linear"}},
};
