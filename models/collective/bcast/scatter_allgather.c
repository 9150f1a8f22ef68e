/* Van de Geijn's broadcast: scatter the message, then allgather the pieces. No rank sends much
 * more than twice the message, so it suits long ones. */
#include "models/collective/algorithm.h"

const fc_algorithm fc_bcast_scatter_allgather = {
    .collective = FC_BCAST,
    .name = "scatter-allgather",
    .aliases = "scatter-recursive-doubling-allgather",
    .openmpi_number = 8,
    .summary = "binomial scatter, then recursive-doubling allgather",
    .idea = "The root deals the message out in blocks down a binomial tree, and partners at "
            "doubling distances swap what they have. No rank sends much more than twice the "
            "message, so it suits long ones.",
    .cost = "2 ceil(log2(P)) alpha + 2(P-1)/P n beta",
    .exact = "P == pow2(P) and count % P == 0 and root == 0",
    .step = fc_composed_step,
    .phases = {{FC_AMONG_ALL, FC_SCATTER, "binomial"},
               {FC_AMONG_ALL, FC_ALLGATHER, "recursive-doubling"}},
};

const fc_algorithm fc_bcast_scatter_allgather_ring = {
    .collective = FC_BCAST,
    .name = "scatter-allgather-ring",
    .aliases = "scatter-ring-allgather",
    .openmpi_number = 9,
    .summary = "binomial scatter, then ring allgather",
    .idea = "The root deals the message out in blocks down a binomial tree, and the blocks then go "
            "round a ring. No rank sends much more than twice the message at any rank count, but "
            "the ring takes many steps.",
    .cost = "(ceil(log2(P)) + P - 1) alpha + 2(P-1)/P n beta",
    .exact = "P == pow2(P) and count % P == 0",
    .step = fc_composed_step,
    .phases = {{FC_AMONG_ALL, FC_SCATTER, "binomial"}, {FC_AMONG_ALL, FC_ALLGATHER, "ring"}},
};
