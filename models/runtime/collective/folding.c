/* Folds the channels of an NCCL call that are copies of one another.
 *
 * With k ranks in each node and a NIC for each, channel c + 1 is channel c with every rank moved on
 * by one slot. If the routes show that the links are loaded alike too, all k copies keep in step.
 * Then one is simulated, and each class of links that the copies use in turn becomes one link.
 * In NVLSTree the copies are the ranks of a node, each with all its channels. */
#include "base/hash.h"
#include "models/collective/nccl/channels.h"
#include "models/platform/fabric.h"
#include "models/runtime/collective/state.h"

/* Proving that the channels are copies costs as much as simulating one round of chunks, so a call
 * must have more. The solver keeps a flow's weight on a link in nine bits. */
enum { LEAST_ROUNDS = 2, MOST_UNITS = 511 };

/* A link, in a union-find forest. A class is the links that the copies of a channel use in turn. */
typedef struct {
    int parent;
    int members;        /* of the class, if this is its root */
    uint64_t signature; /* a hash of the connections that cross it, the same for their copies */
} link_class;

typedef struct {
    const fc_plan *plan;
    fc_fabric *fabric;
    link_class *links;
    fc_step step;
    fc_route route, original;
} proof;

static int root_of(link_class *links, int link)
{
    while (links[link].parent != link)
        link = links[link].parent = links[links[link].parent].parent;
    return link;
}

/* The rank that lies so many slots earlier in the same node. A switch stays itself. */
static int moved_back(const fc_layout *layout, int rank, int slots)
{
    if (rank >= layout->ranks)
        return rank;
    return fc_layout_member(layout, layout->node_of[rank],
                            fc_wrap(layout->slot_of[rank] - slots, layout->most));
}

/* Pairs off the links of a subflow with those of the subflow that it is a copy of. */
static bool pair_links(proof *self, fc_subflow subflow, int slots, uint64_t name)
{
    const fc_layout *layout = self->plan->layout;
    fc_subflow original = subflow;
    original.from = moved_back(layout, subflow.from, slots);
    original.to = moved_back(layout, subflow.to, slots);
    original.channel -= self->plan->method.algorithm->has_alike_ranks ? 0 : slots;
    if (!fc_fabric_route(self->fabric, &subflow, 0, &self->route, NULL) ||
        !fc_fabric_route(self->fabric, &original, 0, &self->original, NULL) ||
        self->route.count != self->original.count || self->route.delay_s != self->original.delay_s)
        return false;
    name = fc_hash(fc_hash(name, (uint64_t)original.from << 32 | original.to),
                   original.channel << 16 | original.connection);
    for (int i = 0; i < self->route.count; i++) {
        fc_hop own = self->route.hops[i], other = self->original.hops[i];
        if (own.units != other.units)
            return false;
        self->links[own.link].signature += fc_hash(name, i);
        self->links[root_of(self->links, own.link)].parent = root_of(self->links, other.link);
    }
    return true;
}

/* Pairs the links of all a lane's connections. Step 1, its second, sends on every one of them. */
static bool pair_lane(proof *self, int rank, int lane)
{
    const fc_plan *plan = self->plan;
    fc_call call = plan->call;
    call.lane = lane;
    int each = fc_lanes_per_channel(&plan->method), slots = lane / each % plan->layout->most;
    bool by_rank = plan->method.algorithm->has_alike_ranks, alike = true,
         works = fc_call_step(&call, rank, 1, &self->step);
    for (int i = 0; works && alike && i < self->step.count; i++) {
        const fc_message *message = &self->step.messages[i];
        if (by_rank)
            slots = plan->layout->slot_of[rank < call.ranks ? rank : message->peer];
        fc_subflow subflow = {.from = rank,
                              .to = message->peer,
                              .channel = message->channel,
                              .stripes = 1,
                              .relayed = plan->method.relayed};
        for (; alike && message->action == FC_SEND &&
               subflow.connection < plan->platform->connections;
             subflow.connection++)
            alike = pair_links(self, subflow, slots, by_rank ? lane : lane % each);
    }
    return alike;
}

/* Returns the link that stands for each, or NULL unless all the links of a class are alike. */
static fc_hop *find_stand_ins(const fc_fabric *fabric, link_class *links, int copies)
{
    for (int link = 0; link < fabric->link_count; link++)
        links[root_of(links, link)].members++;
    g_autofree fc_hop *stand_ins = g_new(fc_hop, fabric->link_count);
    for (int link = 0; link < fabric->link_count; link++) {
        int root = root_of(links, link), members = links[root].members;
        stand_ins[link] = (fc_hop){root, copies / members};
        if (links[link].signature != links[root].signature || copies % members ||
            (links[link].signature && fabric->units * (copies / members) > MOST_UNITS) ||
            fc_fabric_capacity(fabric, link) != fc_fabric_capacity(fabric, root))
            return NULL;
    }
    return g_steal_pointer(&stand_ins);
}

/* The gap of a GPU's link spaces the messages of all the copies, so one alone would go too fast. A
 * NIC's gap does no harm, since each copy has a NIC of its own. */
static bool has_gaps(const fc_connection_profiles *profiles)
{
    return fc_profile_costs(&profiles->internal, 0).gap_s > 0;
}

bool fc_plan_has_copies(const fc_plan *plan)
{
    const fc_method *method = &plan->method;
    const fc_layout *layout = plan->layout;
    bool has_symmetry = method->algorithm->has_alike_ranks ||
                        (method->algorithm->rotates && method->channels % layout->most == 0);
    if (!has_symmetry || plan->platform->slow_ranks->len || layout->nodes == 1 ||
        layout->most == 1 || layout->fewest < layout->most || layout->nics_per_rank > 1 ||
        has_gaps(&plan->profiles))
        return false;
    for (int node = 0; node < layout->nodes; node++)
        if (fc_layout_heads_on(layout, node) != layout->most)
            return false;
    fc_step step = {0};
    fc_call_step(&plan->call, 0, 1, &step);
    bool pays = step.alike >= LEAST_ROUNDS;
    g_free(step.messages);
    return pays;
}

/* The copies of a ring are sure to keep in step only while its NICs set the pace. If a NIC needs
 * less time for a step than a message needs to cross the network, the channels can slide against
 * one another, and a rounding error is enough to start that. Only the time on the wire depends on
 * it, so the effect shrinks with the messages. It has been seen to reach 14% of that ratio. */
bool fc_plan_may_drift(const fc_plan *plan, double tolerance)
{
    static const double MOST_EFFECT = 0.15;
    const fc_connection_profile *network = &plan->profiles.network;
    if (!fc_plan_has_copies(plan) || !g_str_equal(plan->method.algorithm->nccl, "ring"))
        return false;
    fc_step step = {0};
    fc_call_step(&plan->call, 0, 1, &step);
    int lanes_of_nic = fc_plan_lanes(plan) / plan->layout->most;
    double step_s = lanes_of_nic *
                    fc_profile_wire_bytes(network, step.count ? step.messages[0].bytes : 0) /
                    network->link->bandwidth_Bps,
           ratio = step_s / fc_profile_costs(network, 0).latency_s;
    g_free(step.messages);
    return ratio < 1 && MOST_EFFECT * ratio > tolerance;
}

static bool nodes_start_together(const fc_ticks *starts, const fc_layout *layout)
{
    for (int rank = 0; starts && rank < layout->ranks; rank++)
        if (starts[rank] != starts[fc_layout_member(layout, layout->node_of[rank], 0)])
            return false;
    return true;
}

void fc_calls_fold(fc_calls *calls, const fc_prepared_call *call, const fc_ticks *starts,
                   fc_fabric *fabric)
{
    const fc_plan *plan = call->plan;
    g_assert(plan->call.ranks == calls->program->ranks && !calls->open.head);
    if (fc_router_follows_demand(fabric->router) || !fc_plan_has_copies(plan) ||
        !nodes_start_together(starts, plan->layout))
        return;
    proof self = {.plan = plan, .fabric = fabric, .links = g_new0(link_class, fabric->link_count)};
    for (int link = 0; link < fabric->link_count; link++)
        self.links[link].parent = link;
    bool alike = true;
    for (int rank = 0; alike && rank < fc_program_endpoints(calls->program); rank++)
        for (int lane = 0; alike && lane < call->lanes; lane++)
            alike = pair_lane(&self, rank, lane);
    if (alike)
        fabric->stand_ins = find_stand_ins(fabric, self.links, plan->layout->most);
    if (fabric->stand_ins)
        calls->program->copies = plan->layout->most;
    g_free(self.links);
    g_free(self.step.messages);
    fc_route_clear(&self.route);
    fc_route_clear(&self.original);
}

bool fc_lane_is_simulated(const fc_plan *plan, int copies, int position, int lane)
{
    if (plan->method.algorithm->has_alike_ranks)
        return position >= plan->call.ranks || plan->layout->slot_of[position] == 0;
    return lane / fc_lanes_per_channel(&plan->method) % copies == 0;
}
