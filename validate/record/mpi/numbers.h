/* Numbers the communicators under a real MPI. */
#pragma once

#include "validate/record/record.h"

FC_HIDDEN void fc_communicators_start(void);

/* All ranks must call this. It writes the mapping from this rank's numbers of communicators to
 * global ones. Rank 0 gets a list with each communicator's size followed by its members. Returns
 * the length of that list. */
FC_HIDDEN int fc_communicators_gather(OTF2_DefWriter *own, int **members);
