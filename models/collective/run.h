/* Turns one call of an algorithm into operations, a step at a time. A rank's whole state is the
 * number of its step and how many of its operations are unfinished. */
#pragma once

#include "models/collective/algorithm.h"
#include "models/program.h"

/* With `timed_reductions` false, adding up takes no time and makes no operations. */
fc_program *fc_collective_program(const fc_algorithm *algorithm, const fc_call *call,
                                  bool timed_reductions);
