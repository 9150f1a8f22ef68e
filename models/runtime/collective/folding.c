/* Folds the channels of an NCCL call that are copies of one another.
 *
 * With k ranks in each node and a NIC for each, channel c + 1 is channel c with every rank moved on
 * by one slot. If the routes show that the links are loaded alike too, all k copies keep in step.
 * Then one is simulated, and each class of links that the copies use in turn becomes one link.
 * In NVLSTree the copies are the ranks of a node, each with all its channels.
 *
 * On an even number of nodes, the second of NCCL's two trees is the first with the nodes in reverse
 * order. If the routes are mirrored too, that makes 2k copies. twins.c folds the channels that are
 * not moved at all. */
#include "base/hash.h"
#include "models/collective/nccl/channels.h"
#include "models/platform/fabric.h"
#include "models/runtime/collective/state.h"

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
    int first_mirrored; /* the lanes from this one on are mirror images of the earlier ones */
    fc_step step, mirrored_step;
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

/* The same slot or switch of the node that lies as far from the other end. */
static int mirror_image(const fc_layout *layout, int rank)
{
    if (rank >= layout->ranks)
        return layout->ranks + layout->nodes - 1 - (rank - layout->ranks);
    return fc_layout_member(layout, layout->nodes - 1 - layout->node_of[rank],
                            layout->slot_of[rank]);
}

/* Pairs off the links of a subflow with those of the subflow that it is a copy of. */
static bool pair_links(proof *self, fc_subflow subflow, fc_subflow original, uint64_t name)
{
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

/* Whether `step` mirrors that of an earlier lane, which this leaves in `mirrored_step`. */
static bool mirrors_earlier_lane(proof *self, fc_call call, int rank, bool works)
{
    const fc_step *own = &self->step, *other = &self->mirrored_step;
    call.lane -= self->first_mirrored;
    if (works != fc_call_step(&call, mirror_image(call.layout, rank), 1, &self->mirrored_step))
        return false;
    bool alike = !works || own->count == other->count;
    for (int i = 0; works && alike && i < own->count; i++)
        alike = other->messages[i].peer == mirror_image(call.layout, own->messages[i].peer);
    return alike;
}

/* Pairs the links of all a lane's connections. Step 1, its second, sends on every one of them. */
static bool pair_lane(proof *self, int rank, int lane)
{
    const fc_plan *plan = self->plan;
    const fc_layout *layout = plan->layout;
    fc_call call = plan->call;
    call.lane = lane;
    bool by_rank = plan->method.algorithm->has_alike_ranks,
         is_mirrored = lane >= self->first_mirrored,
         works = fc_call_step(&call, rank, 1, &self->step),
         alike = !is_mirrored || mirrors_earlier_lane(self, call, rank, works);
    const fc_step *unmirrored = is_mirrored ? &self->mirrored_step : &self->step;
    int each = fc_lanes_per_channel(&plan->method), slots = lane / each % layout->most,
        from = is_mirrored ? mirror_image(layout, rank) : rank;
    for (int i = 0; works && alike && i < self->step.count; i++) {
        const fc_message *message = &self->step.messages[i], *source = &unmirrored->messages[i];
        if (by_rank)
            slots = layout->slot_of[rank < call.ranks ? rank : message->peer];
        fc_subflow subflow = {.from = rank,
                              .to = message->peer,
                              .channel = message->channel,
                              .stripes = 1,
                              .relayed = plan->method.relayed},
                   original = subflow;
        original.from = moved_back(layout, from, slots);
        original.to = moved_back(layout, source->peer, slots);
        original.channel = source->channel - (by_rank ? 0 : slots);
        for (; alike && message->action == FC_SEND &&
               subflow.connection < plan->platform->connections;
             original.connection = ++subflow.connection)
            alike =
                pair_links(self, subflow, original, lane % (by_rank ? self->first_mirrored : each));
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
            (links[link].signature && fabric->units * (copies / members) > FC_MOST_UNITS) ||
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
    return fc_plan_repeats_rounds(plan);
}

/* Copies that start together stay together, but those of a ring that start slightly apart slide
 * against one another. While its NICs set the pace, that moves its end by less than a step. If a
 * NIC needs less time for a step than a message needs to cross the network or to pass a GPU, it
 * changes every step. Only the time on the wire depends on it, so that effect shrinks with the
 * messages. It has been seen to reach 14% of that ratio. */
bool fc_plan_may_drift(const fc_plan *plan, double tolerance)
{
    static const double MOST_EFFECT = 0.15, SURE_RATIO = 1.5;
    const fc_connection_profile *network = &plan->profiles.network;
    if (!g_str_equal(plan->method.algorithm->nccl, "ring"))
        return false;
    fc_step step = {0};
    fc_call_step(&plan->call, 0, 1, &step);
    uint64_t bytes = step.count ? step.messages[0].bytes : 0;
    g_free(step.messages);
    int lanes_of_nic = fc_plan_lanes(plan) / plan->layout->most;
    double step_s =
               lanes_of_nic * fc_profile_wire_bytes(network, bytes) / network->link->bandwidth_Bps,
           ratio = step_s / MAX(fc_profile_costs(network, 0).latency_s,
                                (double)bytes * plan->profiles.internal.pace_s_per_byte);
    return (ratio < SURE_RATIO ? MOST_EFFECT * ratio : 1 / (double)(step.alike + 2)) > tolerance;
}

static bool nodes_start_together(const fc_ticks *starts, const fc_layout *layout)
{
    for (int rank = 0; starts && rank < layout->ranks; rank++)
        if (starts[rank] != starts[fc_layout_member(layout, layout->node_of[rank], 0)])
            return false;
    return true;
}

/* Two trees share each NIC, so a gap there would set them apart. */
static bool may_mirror(const fc_plan *plan, int lanes, const fc_ticks *starts)
{
    const fc_layout *layout = plan->layout;
    const fc_algorithm *algorithm = plan->method.algorithm;
    int channels = lanes / fc_lanes_per_channel(&plan->method);
    bool may = layout->nodes % 2 == 0 && !algorithm->in_network &&
               channels % (algorithm->rotates ? 2 * layout->most : 2) == 0 &&
               fc_profile_costs(&plan->profiles.network, 0).gap_s == 0;
    for (int rank = 0; may && rank < layout->ranks; rank++) {
        int opposite = layout->ranks - 1 - rank;
        may = layout->node_of[rank] + layout->node_of[opposite] == layout->nodes - 1 &&
              (!starts || starts[rank] == starts[opposite]);
    }
    return may;
}

/* Only the first `lanes` lanes count, since the others are their twins. */
static fc_hop *prove_copies(const fc_plan *plan, int lanes, bool mirrors, fc_fabric *fabric)
{
    proof self = {.plan = plan,
                  .fabric = fabric,
                  .links = g_new0(link_class, fabric->link_count),
                  .first_mirrored = lanes >> mirrors};
    for (int link = 0; link < fabric->link_count; link++)
        self.links[link].parent = link;
    bool alike = true;
    for (int rank = 0; alike && rank < plan->call.ranks + fc_plan_switches(plan); rank++)
        for (int lane = 0; alike && lane < lanes; lane++)
            alike = pair_lane(&self, rank, lane);
    fc_hop *stand_ins =
        alike ? find_stand_ins(fabric, self.links, plan->layout->most << mirrors) : NULL;
    g_free(self.links);
    g_free(self.step.messages);
    g_free(self.mirrored_step.messages);
    fc_route_clear(&self.route);
    fc_route_clear(&self.original);
    return stand_ins;
}

void fc_calls_fold(fc_calls *calls, const fc_prepared_call *call, const fc_ticks *starts,
                   fc_fabric *fabric)
{
    const fc_plan *plan = call->plan;
    fc_program *program = calls->program;
    g_assert(plan->call.ranks == program->ranks && !calls->open.head);
    if (fc_router_follows_demand(fabric->router))
        return;
    program->twins = fc_count_twin_channels(plan, fabric);
    if (!fc_plan_has_copies(plan) || !nodes_start_together(starts, plan->layout))
        return;
    int lanes = call->lanes / program->twins;
    if (may_mirror(plan, lanes, starts))
        fabric->stand_ins = prove_copies(plan, lanes, true, fabric);
    program->is_mirrored = fabric->stand_ins;
    if (!fabric->stand_ins)
        fabric->stand_ins = prove_copies(plan, lanes, false, fabric);
    if (fabric->stand_ins)
        program->copies = plan->layout->most;
}

bool fc_lane_is_simulated(const fc_program *program, const fc_prepared_call *call, int position,
                          int lane)
{
    const fc_plan *plan = call->plan;
    if (lane * program->twins << program->is_mirrored >= call->lanes)
        return false;
    if (program->copies == 0)
        return true;
    if (plan->method.algorithm->has_alike_ranks)
        return position >= plan->call.ranks || plan->layout->slot_of[position] == 0;
    return lane / fc_lanes_per_channel(&plan->method) % program->copies == 0;
}
