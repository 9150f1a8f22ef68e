/* The table of all algorithms, which drives selection by name, `list` and the tests. */
#pragma once

#include "models/collective/algorithm.h"

/* Ends with NULL. A collective's algorithms stand together, with NCCL's last. */
extern const fc_algorithm *const fc_algorithms[];

/* Finds an algorithm by its name, an alias or Open MPI's number; NULL when there is none.
 * "ring" means NCCL's ring if `under_nccl`, and else MPI's. */
const fc_algorithm *fc_algorithm_find(fc_collective_id collective, const char *name,
                                      bool under_nccl);

/* Finds one of NCCL's algorithms by NCCL's own name for it, such as "nvls-tree"; else NULL. */
const fc_algorithm *fc_algorithm_of_nccl(fc_collective_id collective, const char *name);

/* Like fc_algorithm_find, but an unknown name is an error. */
const fc_algorithm *fc_algorithm_read(fc_diagnostics *diagnostics, fc_collective_id collective,
                                      const fc_value *name, bool under_nccl);
