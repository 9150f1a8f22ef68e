/* Chooses how a lone MPI call leaves out messages for which others can stand: by symmetry.c, which
 * is exact, or else by thinning.c. */
#include "models/platform/fabric.h"
#include "models/runtime/collective/state.h"

/* A smaller call takes only some hundredths of a second. */
enum { LEAST_MESSAGES = 50000 };

static bool has_even_blocks(const fc_plan *plan)
{
    fc_collective_id collective = plan->method.algorithm->collective;
    bool has_blocks = collective != FC_ALLREDUCE && collective != FC_BARRIER;
    return !plan->starts && (!has_blocks || plan->call.count % plan->call.ranks == 0);
}

static bool is_symmetric(const fc_plan *plan)
{
    fc_symmetry symmetry = plan->method.algorithm->symmetry;
    int ranks = plan->call.ranks;
    return has_even_blocks(plan) && !plan->is_priced &&
           (symmetry == FC_SYMMETRIC_BY_SHIFT ||
            (symmetry == FC_SYMMETRIC_BY_XOR && (ranks & (ranks - 1)) == 0));
}

/* Of a symmetric call, in which every rank sends as many as it receives. */
static double count_messages(const fc_call *call)
{
    fc_step step = {0};
    double ends = 0;
    for (int64_t at = 0; fc_call_step(call, 0, at, &step); at = step.next)
        ends += step.count;
    g_free(step.messages);
    return ends / 2 * call->ranks;
}

/* Slow ranks differ from the others. Sockets that take turns, and routes that avoid the traffic,
 * make a message depend on others than those that share its links. */
static bool treats_messages_alike(const fc_fabric *fabric)
{
    return !fabric->platform->slow_ranks->len && !fabric->mpi_profiles.network.takes_turns &&
           !fc_router_follows_demand(fabric->router);
}

static bool may_abridge(const fc_prepared_call *call, const fc_fabric *fabric)
{
    return !call->profile && is_symmetric(call->plan) && treats_messages_alike(fabric);
}

int fc_calls_foresee_thinning(const fc_prepared_call *call, const fc_fabric *fabric,
                              const fc_abridging *history, double tolerance)
{
    return may_abridge(call, fabric) ? fc_thinning_foresee(call->plan, fabric, history, tolerance)
                                     : 1;
}

bool fc_calls_abridge(fc_calls *calls, const fc_prepared_call *call, fc_fabric *fabric,
                      fc_abridging *history)
{
    const fc_plan *plan = call->plan;
    g_assert(plan->call.ranks == calls->program->ranks && !calls->open.head);
    if (!may_abridge(call, fabric))
        return false;
    double messages = count_messages(&plan->call);
    if (messages < LEAST_MESSAGES)
        return false;
    if (history->has_broken_symmetry || !fc_symmetry_take(calls, plan, fabric, messages))
        return fc_thinning_take(calls, call, fabric, history);
    /* Which updates the solver puts off depends on how many flows it has. */
    calls->program->tolerance = 0;
    return true;
}

double fc_calls_audit_abridging(const fc_calls *calls, fc_abridging *history, fc_ticks end)
{
    if (calls->thinning.factor)
        return fc_thinning_audit(calls, history, fc_to_seconds(end));
    history->has_broken_symmetry = calls->program->may_break_symmetry;
    return history->has_broken_symmetry ? INFINITY : 0;
}
