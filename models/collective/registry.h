/* The table of all algorithms, which drives selection by name, `list` and the tests. */
#pragma once

#include "models/collective/algorithm.h"

/* Ends with NULL. A collective's algorithms stand together. */
extern const fc_algorithm *const fc_algorithms[];

const fc_algorithm *fc_algorithm_read(fc_reader *reader, const fc_collective *collective,
                                      const fc_value *name);
