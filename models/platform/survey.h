/* Measures a network's failed cables, bisection bandwidth and diameter. */
#pragma once

#include "models/platform/topology/topology.h"

typedef struct {
    int failed_cables;
    int islands; /* pieces with NICs that cannot reach each other; 1 when each plane is whole */
    double bisection_Bps;      /* the most that one half of the nodes can send to the other */
    double full_bisection_Bps; /* the same if only the NICs limited it */
    int diameter;              /* cables on the longest shortest path from NIC to NIC */
    bool diameter_is_sampled;
} fc_survey;

fc_survey fc_survey_of(const fc_topology *topology);
