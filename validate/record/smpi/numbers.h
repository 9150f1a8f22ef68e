/* Numbers the communicators under SMPI. */
#pragma once

#include <glib.h>

#include "validate/record/record.h"

/* The rank in MPI_COMM_WORLD of the caller, which must be one. */
FC_HIDDEN int fc_own_rank(void);

/* Every rank calls this, after MPI_Init. */
FC_HIDDEN void fc_communicators_start(int ranks);

FC_HIDDEN const int *fc_communicator_members(OTF2_CommRef number, int *size);

/* Of ints: each communicator's size, followed by its members. */
FC_HIDDEN GArray *fc_communicators_list(void);
