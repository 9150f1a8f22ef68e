/* What one round of steps, one of each lane, puts on the links. */
#include "models/runtime/collective/state.h"
#include "models/runtime/sends.h"

typedef struct {
    const fc_fabric *fabric;
    double *busy_s; /* of each link */
    double longest_s;
} round_load;

static void add_subflow(void *context, const fc_route *route, double wire_bytes)
{
    round_load *self = context;
    const fc_fabric *fabric = self->fabric;
    for (const fc_hop *hop = route->hops; hop < route->hops + route->count; hop++) {
        self->busy_s[hop->link] +=
            wire_bytes * hop->units / fabric->units / fc_fabric_capacity(fabric, hop->link);
        self->longest_s = MAX(self->longest_s, self->busy_s[hop->link]);
    }
}

fc_ticks fc_round_on_busiest_link(const fc_calls *calls)
{
    fc_fabric *fabric = calls->program->shared_fabric;
    g_autofree double *busy_s = g_new0(double, fabric->link_count);
    round_load load = {fabric, busy_s, 0};
    g_auto(fc_route) route = {0};
    fc_step step = {0};
    for (const fc_lane *lane = calls->lanes; lane < calls->lanes + calls->lane_count; lane++) {
        if (!lane->instance)
            continue;
        fc_lane_peek(calls, lane, &step);
        for (int i = 0; i < step.count; i++) {
            if (step.messages[i].action != FC_SEND)
                continue;
            fc_op send = fc_lane_send(lane, &step, i);
            fc_send_visit_subflows(calls->program, fabric, &send, &route, add_subflow, &load);
        }
    }
    g_free(step.messages);
    return fc_to_ticks(load.longest_s);
}
