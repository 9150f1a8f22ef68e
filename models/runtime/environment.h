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
    /* For each of the platform's nodes, whether it is in use by this job or by another. NULL for a
     * job that has the machine to itself. */
    const bool *taken_nodes;
} fc_environment;

/* For each of the platform's nodes, whether a rank of any job is on it. The caller frees it. */
bool *fc_environment_taken_nodes(const fc_environment *environment);

/* How many nodes are left for the ranks that a workload adds, such as parameter servers. */
int fc_environment_free_nodes(const fc_environment *environment);
