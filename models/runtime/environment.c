/* Which nodes a workload may add ranks on. */
#include "models/runtime/environment.h"

bool *fc_environment_taken_nodes(const fc_environment *environment)
{
    const fc_platform *platform = environment->platform;
    return environment->taken_nodes
               ? g_memdup2(environment->taken_nodes, platform->nodes * sizeof(bool))
               : fc_placement_taken_nodes(environment->placement, platform);
}

int fc_environment_free_nodes(const fc_environment *environment)
{
    int nodes = environment->platform->nodes, taken = 0;
    if (!environment->taken_nodes)
        return nodes - environment->placement->nodes;
    for (int node = 0; node < nodes; node++)
        taken += environment->taken_nodes[node];
    return nodes - taken;
}
