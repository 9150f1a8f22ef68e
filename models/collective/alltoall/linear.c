/* Linear all-to-all: many sends and receives are posted at once, so the latency is paid once for
 * them all. Suits medium blocks. A window limits how many; each window is finished before the
 * next. */
#include "models/collective/patterns.h"

bool fc_alltoall_linear_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    int64_t window = call->method->window, first = 1 + step * window;
    for (int64_t distance = first; distance < MIN(first + window, call->ranks); distance++)
        fc_step_swap_parcels(out, call, rank, -distance);
    return first < call->ranks;
}

static const char LINEAR_IDEA[] =
    "Every rank posts all its sends and receives at once. The latency is paid only once, but all "
    "the messages crowd the network together.";

const fc_algorithm fc_alltoall_linear = {
    .collective = FC_ALLTOALL,
    .name = "linear",
    .aliases = "basic-linear",
    .openmpi_number = 1,
    .summary = "everything is posted at once",
    .idea = LINEAR_IDEA,
    .cost = "alpha + (P-1) n beta",
    .exact = "P > 1",
    .step = fc_alltoall_linear_step,
    .symmetry = FC_SYMMETRIC_BY_SHIFT,
    .defaults = {.window = FC_ALL_AT_ONCE},
};

const fc_algorithm fc_alltoallv_linear = {
    .collective = FC_ALLTOALLV,
    .name = "linear",
    .aliases = "basic-linear",
    .openmpi_number = 1,
    .summary = "everything is posted at once",
    .idea = LINEAR_IDEA,
    .cost = "alpha + (P-1) n beta",
    .step = fc_alltoall_linear_step,
    .defaults = {.window = FC_ALL_AT_ONCE},
};

static const char LINEAR_SYNC_IDEA[] =
    "Each rank posts the sends and receives for a window of partners, and waits for them before "
    "the next window. The latency is paid once a window, and the window limits what is in flight.";

const fc_algorithm fc_alltoall_linear_sync = {
    .collective = FC_ALLTOALL,
    .name = "linear-sync",
    .openmpi_number = 4,
    .summary = "a window of partners at a time; Open MPI's has no limit",
    .idea = LINEAR_SYNC_IDEA,
    .cost = "ceil((P-1)/w) alpha + (P-1) n beta",
    .exact = "1",
    .step = fc_alltoall_linear_step,
    .symmetry = FC_SYMMETRIC_BY_SHIFT,
    .uses = FC_USES_WINDOW,
    .defaults = {.window = FC_ALL_AT_ONCE},
};

const fc_algorithm fc_alltoall_scattered = {
    .collective = FC_ALLTOALL,
    .name = "scattered",
    .summary = "a window of partners at a time; MPICH's is 32",
    .idea = LINEAR_SYNC_IDEA,
    .cost = "ceil((P-1)/w) alpha + (P-1) n beta",
    .exact = "1",
    .step = fc_alltoall_linear_step,
    .symmetry = FC_SYMMETRIC_BY_SHIFT,
    .uses = FC_USES_WINDOW,
    .defaults = {.window = 32},
};

const fc_algorithm fc_alltoallv_scattered = {
    .collective = FC_ALLTOALLV,
    .name = "scattered",
    .summary = "a window of partners at a time; MPICH's is 32",
    .idea = LINEAR_SYNC_IDEA,
    .cost = "ceil((P-1)/w) alpha + (P-1) n beta",
    .step = fc_alltoall_linear_step,
    .uses = FC_USES_WINDOW,
    .defaults = {.window = 32},
};
