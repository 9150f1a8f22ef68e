/* Finds the channels of an NCCL call that are twins: they join the same ranks by the same routes.
 *
 * NCCL often has more channels than a node has NICs, and then repeats its rings and trees. Twins
 * share every link equally and so keep in step, whenever the ranks enter and whatever the faults.
 * One is simulated, and its messages put the bytes of all on their links. */
#include <string.h>

#include "models/platform/fabric.h"
#include "models/runtime/collective/state.h"

typedef struct {
    const fc_plan *plan;
    fc_fabric *fabric;
    fc_step steps[2];
    fc_route routes[2];
} comparison;

/* Static routes do not depend on the channel. */
static bool take_same_routes(comparison *self, int rank, int message)
{
    if (self->fabric->routing == FC_ROUTING_STATIC)
        return true;
    const fc_route *one = &self->routes[0], *other = &self->routes[1];
    fc_subflow subflow = {.from = rank,
                          .to = self->steps->messages[message].peer,
                          .nic = self->steps->nic,
                          .stripes = 1,
                          .relayed = self->plan->method.relayed};
    for (; subflow.connection < self->plan->platform->connections; subflow.connection++) {
        for (int i = 0; i < 2; i++) {
            subflow.channel = self->steps[i].messages[message].channel;
            if (!fc_fabric_route(self->fabric, &subflow, 0, &self->routes[i], NULL))
                return false;
        }
        if (one->count != other->count ||
            (one->count && memcmp(one->hops, other->hops, one->count * sizeof(fc_hop)) != 0))
            return false;
    }
    return true;
}

/* Step 1, a lane's second, uses every one of its connections. */
static bool are_twins(comparison *self, int rank, int lane, int other_lane)
{
    const fc_step *one = &self->steps[0], *other = &self->steps[1];
    fc_call call = self->plan->call;
    call.lane = lane;
    bool works = fc_call_step(&call, rank, 1, &self->steps[0]);
    call.lane = other_lane;
    if (works != fc_call_step(&call, rank, 1, &self->steps[1]))
        return false;
    if (works && (one->count != other->count || one->nic != other->nic))
        return false;
    for (int i = 0; works && i < one->count; i++)
        if (one->messages[i].peer != other->messages[i].peer ||
            (one->messages[i].action == FC_SEND && !take_same_routes(self, rank, i)))
            return false;
    return true;
}

static bool lanes_repeat(comparison *self, int period)
{
    const fc_plan *plan = self->plan;
    int lanes = fc_plan_lanes(plan);
    for (int rank = 0; rank < plan->call.ranks + fc_plan_switches(plan); rank++)
        for (int lane = period; lane < lanes; lane++)
            if (!are_twins(self, rank, lane - period, lane))
                return false;
    return true;
}

/* Proving that the channels are copies costs as much as simulating one round of chunks, so a call
 * must have more. */
enum { LEAST_ROUNDS = 2 };

bool fc_plan_repeats_rounds(const fc_plan *plan)
{
    fc_step step = {0};
    fc_call_step(&plan->call, 0, 1, &step);
    bool repeats = step.alike >= LEAST_ROUNDS;
    g_free(step.messages);
    return repeats;
}

/* A gap would space the messages of twins, and a lossless fabric's queues count them singly. */
static bool may_have_twins(const fc_plan *plan)
{
    return plan->method.algorithm->nccl && plan->method.channels > 1 &&
           plan->platform->flow_control != FC_LOSSLESS &&
           fc_profile_costs(&plan->profiles.network, 0).gap_s == 0 &&
           fc_profile_costs(&plan->profiles.internal, 0).gap_s == 0 && fc_plan_repeats_rounds(plan);
}

int fc_count_twin_channels(const fc_plan *plan, fc_fabric *fabric)
{
    comparison self = {.plan = plan, .fabric = fabric};
    int twins = may_have_twins(plan) ? plan->method.channels : 1;
    while (twins > 1 &&
           (plan->method.channels % twins || !lanes_repeat(&self, fc_plan_lanes(plan) / twins)))
        twins--;
    for (int i = 0; i < 2; i++) {
        g_free(self.steps[i].messages);
        fc_route_clear(&self.routes[i]);
    }
    return twins;
}
