/* Barriers in which rank 0 hears of every arrival and then releases everyone, directly or
 * through a binomial tree. */
#include "models/collective/algorithm.h"

const fc_algorithm fc_barrier_linear = {
    .collective = FC_BARRIER,
    .name = "linear",
    .aliases = "basic-linear",
    .openmpi_number = 1,
    .summary = "everyone signals rank 0, which releases them",
    .idea = "Everyone signals rank 0, which then releases everyone. It takes only two latencies, "
            "but rank 0 handles two messages for every rank.",
    .cost = "2 alpha",
    .exact = "P > 1",
    .step = fc_composed_step,
    .phases = {{FC_AMONG_ALL, FC_GATHER, "linear"}, {FC_AMONG_ALL, FC_BCAST, "linear"}},
};

const fc_algorithm fc_barrier_tree = {
    .collective = FC_BARRIER,
    .name = "tree",
    .openmpi_number = 6,
    .summary = "signals go up a binomial tree and down again",
    .idea = "Signals go up a binomial tree to rank 0, and the release comes down it. No rank "
            "handles many messages, but the tree is walked twice.",
    .cost = "2 floor(log2(P)) alpha",
    .exact = "1",
    .step = fc_composed_step,
    .phases = {{FC_AMONG_ALL, FC_GATHER, "binomial"}, {FC_AMONG_ALL, FC_SCATTER, "binomial"}},
};
