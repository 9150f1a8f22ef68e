/* What a workload runs on. */
#pragma once

#include "models/runtime/program.h"

typedef struct {
    const fc_platform *platform;
    const fc_placement *placement;
    uint64_t seed;
    /* These two are 0 and NULL except while a program is built for a run. */
    double tolerance;
    fc_attempt *attempt;
} fc_environment;
