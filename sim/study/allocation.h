/* A platform with ranks placed on it, for the commands that have no workload. */
#pragma once

#include "models/platform/placement.h"
#include "models/platform/platform.h"
#include "sim/study/scenario.h"

typedef struct {
    fc_platform *platform;
    fc_placement *placement;
    int seed;
} fc_allocation;

/* Reads the machine of a case. Unless that says how many ranks there are, they fill it. */
bool fc_allocation_read(fc_diagnostics *diagnostics, const fc_case *one, fc_allocation *allocation);
void fc_allocation_clear(fc_allocation *allocation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_allocation, fc_allocation_clear)
