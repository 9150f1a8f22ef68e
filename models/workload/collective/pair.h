/* The default ranks of a workload that runs between two of them. */
#pragma once

#include "models/platform/platform.h"

/* Gives two ranks to a scenario that says nothing of its ranks. They go on two nodes, since a pair
 * is meant to measure the network. */
void fc_imply_pair(fc_diagnostics *diagnostics, const fc_platform *platform, fc_value **scenario);
