/* Allreduce as a reduce to rank 0 and a broadcast from it. The linear form suits only a few
 * ranks; the other takes the library's choice for each half. */
#include "models/collective/algorithm.h"

const fc_algorithm fc_allreduce_linear = {
    .collective = FC_ALLREDUCE,
    .name = "linear",
    .aliases = "basic-linear",
    .openmpi_number = 1,
    .summary = "rank 0 takes every vector and returns the sum",
    .idea = "Rank 0 takes one vector after another, adds them up, and sends the sum to everyone. "
            "All the data crosses one rank's link, so it suits only a few ranks.",
    .cost = "(P-1)(alpha + n beta + n gamma) + alpha + (P-1) n beta",
    .exact = "P > 1",
    .step = fc_composed_step,
    .phases = {{FC_AMONG_ALL, FC_REDUCE, "linear"}, {FC_AMONG_ALL, FC_BCAST, "linear"}},
};

const fc_algorithm fc_allreduce_reduce_bcast = {
    .collective = FC_ALLREDUCE,
    .name = "reduce-bcast",
    .aliases = "nonoverlapping non-overlapping",
    .openmpi_number = 2,
    .summary = "the library's reduce, then its bcast",
    .idea = "A reduce brings the sum to rank 0, and a broadcast takes it to everyone. It is the "
            "simplest way to build an allreduce, but most ranks are idle while the sum is near the "
            "root.",
    .cost = "ceil(log2(P))(2 alpha + 2 n beta + n gamma)",
    .step = fc_composed_step,
    .phases = {{FC_AMONG_ALL, FC_REDUCE, NULL}, {FC_AMONG_ALL, FC_BCAST, NULL}},
};
