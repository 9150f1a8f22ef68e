/* Where a router sends tokens, if all experts are equally likely. */
#pragma once

#include "models/workload/training/layout/layout.h"

/* The experts are divided in order among `holders` ranks or nodes. This is the chance that one
 * holder has at least one of a token's experts. */
double fc_routing_chance(const fc_shape *shape, int holders);

/* The load of an expert group's busiest rank, as a multiple of the mean. */
double fc_routing_imbalance(const fc_shape *shape, const fc_parallelism *layout);
