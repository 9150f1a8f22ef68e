/* The non-blocking reduce and broadcast of Open MPI's libnbc, which run as phases of han.
 *
 * Both ends of each message post it in the step of the same number. A rank can therefore run
 * several of them side by side, a step of each at a time, without a deadlock. */
#pragma once

#include "models/collective/algorithm.h"

/* As the `algorithm` of a phase, this makes it non-blocking. */
#define FC_LIBNBC "libnbc"

static inline bool fc_phase_is_nonblocking(const fc_phase *phase)
{
    return g_strcmp0(phase->algorithm, FC_LIBNBC) == 0;
}

/* For FC_REDUCE or FC_BCAST. The registry does not have these algorithms. */
const fc_algorithm *fc_libnbc_algorithm(fc_collective_id collective);

/* More steps than either algorithm takes for so many bytes. */
int64_t fc_libnbc_step_bound(uint64_t bytes);
