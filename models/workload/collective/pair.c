/* The default ranks of a workload that runs between two of them. */
#include "models/workload/collective/pair.h"

void fc_imply_pair(fc_diagnostics *diagnostics G_GNUC_UNUSED, const fc_platform *platform,
                   fc_value **scenario)
{
    if (fc_value_get(*scenario, "ranks") || fc_value_get(*scenario, "placement") ||
        fc_value_get(*scenario, "ranks_per_node"))
        return;
    fc_value_set_text(scenario, "ranks", "2", (*scenario)->at);
    if (!fc_value_get(*scenario, "node_count") && platform->nodes > 1)
        fc_value_set_text(scenario, "node_count", "2", (*scenario)->at);
}
