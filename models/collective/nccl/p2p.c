/* The collectives that NCCL runs as one group of sends and receives. */
#include "models/collective/patterns.h"

static const char ALLTOALL_IDEA[] =
    "Every GPU exchanges blocks with a batch of peers at a time, eight for each channel. A block "
    "may cross its own node "
    "first, to leave by the NIC that shares a switch with its receiver's.";

const fc_algorithm fc_alltoall_nccl_p2p = {
    .collective = FC_ALLTOALL,
    .name = "nccl-p2p",
    .aliases = "pxn",
    .summary = "NCCL's grouped sends, through the NIC on the receiver's rail (PXN)",
    .idea = ALLTOALL_IDEA,
    .cost = "alpha + (P-1) n beta",
    .step = fc_alltoall_linear_step,
    .defaults = {.window = FC_ALL_AT_ONCE},
    .nccl = "p2p",
};

const fc_algorithm fc_alltoallv_nccl_p2p = {
    .collective = FC_ALLTOALLV,
    .name = "nccl-p2p",
    .aliases = "pxn",
    .summary = "NCCL's grouped sends, through the NIC on the receiver's rail (PXN)",
    .idea = ALLTOALL_IDEA,
    .cost = "alpha + (P-1) n beta",
    .step = fc_alltoall_linear_step,
    .defaults = {.window = FC_ALL_AT_ONCE},
    .nccl = "p2p",
};

const fc_algorithm fc_gather_nccl_p2p = {
    .collective = FC_GATHER,
    .name = "nccl-p2p",
    .summary = "NCCL's grouped sends",
    .idea = "Every GPU sends its block straight to the root, which posts all its receives as one "
            "group. No block travels twice, and the root's link sets the pace.",
    .cost = "alpha + (P-1) n beta",
    .step = fc_gather_linear_step,
    .defaults = {.window = FC_ALL_AT_ONCE},
    .nccl = "p2p",
};

const fc_algorithm fc_scatter_nccl_p2p = {
    .collective = FC_SCATTER,
    .name = "nccl-p2p",
    .summary = "NCCL's grouped sends",
    .idea = "The root posts a send for every GPU as one group. No block travels twice, and the "
            "root's link sets the pace.",
    .cost = "alpha + (P-1) n beta",
    .step = fc_scatter_linear_step,
    .defaults = {.window = FC_ALL_AT_ONCE},
    .nccl = "p2p",
};

const fc_algorithm fc_sendrecv_nccl_p2p = {
    .collective = FC_SENDRECV,
    .name = "nccl-p2p",
    .summary = "NCCL's grouped sends",
    .idea = "Every GPU posts a send to the next and a receive from the one before, as one group. "
            "All the links are busy at once, as in one step of a ring.",
    .cost = "alpha + n beta",
    .step = fc_sendrecv_shift_step,
    .nccl = "p2p",
};
