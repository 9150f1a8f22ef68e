/* Allgather as a gather at rank 0 and a broadcast of all the blocks. Suits tiny blocks. */
#include "models/collective/algorithm.h"

static const char IDEA[] =
    "Rank 0 gathers all the blocks, and then broadcasts them. It is simple, but blocks travel back "
    "to ranks that have them, so it suits only tiny ones.";

const fc_algorithm fc_allgather_linear = {
    .collective = FC_ALLGATHER,
    .name = "linear",
    .aliases = "basic-linear gather-bcast",
    .openmpi_number = 1,
    .summary = "the library's gather, then its bcast",
    .idea = IDEA,
    .cost = "2 ceil(log2(P)) alpha + (P - 1 + P ceil(log2(P))) n beta",
    .step = fc_composed_step,
    .phases = {{FC_AMONG_ALL, FC_GATHER, NULL}, {FC_AMONG_ALL, FC_BCAST, NULL}},
};

const fc_algorithm fc_allgatherv_linear = {
    .collective = FC_ALLGATHERV,
    .name = "linear",
    .aliases = "default basic-linear gather-bcast",
    .openmpi_number = 1,
    .summary = "a linear gather, then the library's bcast",
    .idea = IDEA,
    .cost = "(P - 1 + ceil(log2(P))) alpha + (P - 1 + P ceil(log2(P))) n beta",
    .step = fc_composed_step,
    .phases = {{FC_AMONG_ALL, FC_GATHER, "basic-linear"}, {FC_AMONG_ALL, FC_BCAST, NULL}},
};
