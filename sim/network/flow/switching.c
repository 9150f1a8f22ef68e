/* The default solver: the incremental one and, while that would be slower, the stepping one. */
#include "sim/network/flow/crowd.h"
#include "sim/network/flow/solvers.h"

typedef struct {
    fc_solver solver;
    fc_solver_setup setup;
    fc_solver *present;
    bool is_stepping;
} switching;

static void start(fc_solver *solver, const fc_flow *flow, fc_ticks now)
{
    fc_solver *present = ((switching *)solver)->present;
    present->start(present, flow, now);
}

static void advance(fc_solver *solver, fc_ticks now)
{
    fc_solver *present = ((switching *)solver)->present;
    present->advance(present, now);
}

static fc_ticks settle(fc_solver *solver, fc_ticks now)
{
    switching *self = (switching *)solver;
    fc_solver *old = self->present;
    fc_ticks due = old->settle(old, now);
    if (self->is_stepping ? !fc_stepping_solver_should_stop(old, now)
                          : !fc_incremental_solver_should_stop(old))
        return due;
    self->is_stepping = !self->is_stepping;
    self->present =
        (self->is_stepping ? fc_stepping_solver_new : fc_incremental_solver_new)(&self->setup);
    solver->joins_subflows = self->present->joins_subflows;
    if (self->is_stepping)
        fc_incremental_solver_hand_over(old, self->present, now);
    else
        fc_stepping_solver_hand_over(old, self->present, now);
    return self->present->settle(self->present, now);
}

static void free_solver(fc_solver *solver)
{
    switching *self = (switching *)solver;
    self->present->free(self->present);
    g_free(self);
}

fc_solver *fc_default_solver_new(const fc_solver_setup *setup)
{
    fc_solver *incremental = fc_incremental_solver_new(setup);
    if (setup->tolerance == 0 || setup->link_count > 1 << FC_CROWD_LINK_BITS)
        return incremental;
    switching *self = g_new(switching, 1);
    *self = (switching){{start, settle, advance, free_solver, incremental->joins_subflows},
                        *setup,
                        incremental,
                        false};
    return &self->solver;
}
