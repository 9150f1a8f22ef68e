/* A platform with ranks placed on it, for the commands that have no workload. */
#include "sim/study/allocation.h"

#include "base/limits.h"
#include "sim/run/options.h"

bool fc_allocation_read(fc_diagnostics *diagnostics, const fc_case *one, fc_allocation *self)
{
    if (!one->platform || !(self->platform = fc_platform_read(diagnostics, one->platform)))
        return false;
    fc_read_unused(diagnostics, one->scenario, "workload", "on a platform alone");
    self->seed = fc_run_options_read(diagnostics, one->scenario).seed;
    int ranks = fc_read_int(diagnostics, one->scenario, "ranks", 1, FC_MAX_RANKS,
                            fc_placement_room(diagnostics, one->scenario, self->platform));
    self->placement =
        fc_placement_read(diagnostics, one->scenario, self->platform, ranks, self->seed);
    return self->placement;
}

void fc_allocation_clear(fc_allocation *self)
{
    fc_placement_free(self->placement);
    fc_platform_free(self->platform);
}
