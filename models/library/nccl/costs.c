/* What NCCL's messages cost: the platform's own figures, or else the typical ones, or else the
 * library's estimates, adapted to the platform's hardware. */
#include <math.h>

#include "base/limits.h"
#include "models/collective/patterns.h"
#include "models/library/nccl/communicator.h"
#include "models/link/measured.h"

/* What a call pays on one kind of link. */
typedef struct {
    double latency_s, efficiency;
    double connection_Bps; /* the most that the channels of one connection move together */
} hop;

static const fc_value *entry_in(const fc_nccl_communicator *self, const fc_value *costs,
                                fc_nccl_cost cost)
{
    return fc_nccl_select(&self->which, fc_value_get(costs, fc_nccl_cost_key(cost)->name));
}

static const fc_value *given_cost(const fc_nccl_communicator *self, fc_nccl_cost cost)
{
    return entry_in(self, self->platform->library.nccl_costs, cost);
}

/* The measured machines had GPUs, and NVLink or the like between them. */
static const fc_value *typical_cost(const fc_nccl_communicator *self, fc_nccl_cost cost)
{
    bool suits = self->which.architecture != FC_NO_GPU &&
                 (fc_nccl_cost_is_networked(cost) || !self->which.over_pcie);
    return suits ? entry_in(self, self->platform->typical.nccl, cost) : NULL;
}

/* A cost that nothing gives is none: no time, no limit and no loss. */
static double read_cost(const fc_nccl_communicator *self, fc_nccl_cost cost)
{
    const fc_key *key = fc_nccl_cost_key(cost);
    const fc_value *given = given_cost(self, cost),
                   *entry = given ? given : typical_cost(self, cost);
    if (!entry)
        entry = entry_in(self, fc_value_get(self->platform->library.nccl, "costs"), cost);
    fc_usage *usage = self->platform->usage;
    bool is_hidden =
        cost == FC_NCCL_COPY_BANDWIDTH && self->nodes > 1 && !fc_nccl_considers_nvls(self);
    if (entry && usage && !is_hidden && !g_ptr_array_find(usage->nccl_costs, entry, NULL))
        g_ptr_array_add(usage->nccl_costs, (fc_value *)entry);
    double none = key->type == FC_KEY_TIME       ? 0
                  : key->type == FC_KEY_FRACTION ? 1
                                                 : INFINITY,
           value = fc_read_quantity(self->diagnostics, entry, NULL, fc_key_parser(key), none);
    if (!entry || key->type != FC_KEY_FRACTION || (value > 0 && value <= 1))
        return value;
    fc_fail(self->diagnostics, entry->at, "an efficiency lies above 0%% and up to 100%%");
    return 1;
}

static double payload_share(const fc_nccl_communicator *self)
{
    return fc_nccl_considers_simple(self)            ? 1
           : g_str_equal(self->which.protocol, "ll") ? 4.0 / 8
                                                     : 120.0 / 128;
}

/* How many channels of a large call would share a NIC or, on one node, a GPU's link, if the wires
 * had these payload rates. */
static double channels_on_link(const fc_nccl_communicator *self, bool networked, double network_Bps,
                               double internal_Bps)
{
    if (fc_nccl_considers(self, "p2p"))
        return 1;
    fc_nccl_communicator other = *self;
    other.links.nic_Bps *= network_Bps / fc_link_wire_rate(self->platform->link);
    other.links.internal_Bps = internal_Bps;
    other.nodes = other.which.nodes = networked ? MAX(self->nodes, 2) : 1;
    fc_nccl_search_channels(&other);
    double channels = !fc_nccl_considers_nvls(self)     ? other.channels
                      : fc_nccl_considers(self, "nvls") ? other.nvls.channels
                                                        : 2 * other.nvls.channels;
    return MAX(channels / (networked ? self->nics : 1), 1);
}

/* Adapts a channel's fitted rate to a wire other than the one that it was fitted on. If the
 * channels together did not fill that wire, their thread blocks were the limit, and the rate stays.
 * Otherwise their sum scales with the wire, up to the estimate for a thread block. */
static double scale_channel_rate(const fc_nccl_communicator *self, const fc_plan *plan,
                                 fc_nccl_cost cost)
{
    const fc_platform *platform = self->platform;
    const fc_nccl_hardware *fitted = &platform->library.nccl_hardware;
    const fc_link *internal = platform->node.internal ? platform->node.internal : platform->link;
    bool networked = fc_nccl_cost_is_networked(cost);
    double channel_Bps = plan->nccl_costs[cost], network_Bps = fc_link_wire_rate(platform->link),
           internal_Bps = fc_link_wire_rate(internal),
           from_Bps = networked ? fitted->network_Bps : fitted->internal_Bps,
           to_Bps = networked ? network_Bps : internal_Bps;
    if (!given_cost(self, cost) || from_Bps == 0 || from_Bps == to_Bps)
        return channel_Bps;
    double efficiency = plan->nccl_costs[networked ? FC_NCCL_NETWORK_EFFICIENCY
                                                   : FC_NCCL_INTERNAL_EFFICIENCY],
           all_Bps =
               channel_Bps * channels_on_link(self, networked, networked ? from_Bps : network_Bps,
                                              networked ? internal_Bps : from_Bps);
    if (all_Bps < FC_FILLS_WIRE * from_Bps * efficiency * payload_share(self))
        return channel_Bps;
    double scaled_Bps =
        all_Bps * to_Bps / from_Bps / channels_on_link(self, networked, network_Bps, internal_Bps);
    const fc_value *estimate =
        entry_in(self, fc_value_get(platform->library.nccl, "costs"), FC_NCCL_CHANNEL_BANDWIDTH);
    return MIN(scaled_Bps, MAX(channel_Bps, fc_read_quantity(self->diagnostics, estimate, NULL,
                                                             fc_parse_bandwidth, INFINITY)));
}

/* A fitted latency that comes without the cost of some `work` includes that work. */
static bool includes_work(const fc_nccl_communicator *self, fc_nccl_cost latency, fc_nccl_cost work)
{
    const fc_library *library = &self->platform->library;
    return library->nccl_hardware.is_fitted && given_cost(self, latency) &&
           !fc_value_get(library->nccl_costs, fc_nccl_cost_key(work)->name);
}

static void read_costs(const fc_nccl_communicator *self, fc_plan *plan)
{
    const fc_library *library = &self->platform->library;
    double *costs = plan->nccl_costs;
    for (fc_nccl_cost cost = 0; cost < FC_NCCL_COST_COUNT; cost++)
        costs[cost] =
            read_cost(self, cost) *
            (fc_nccl_cost_key(cost)->type == FC_KEY_TIME ? library->nccl_latency_factor : 1);
    costs[FC_NCCL_CHANNEL_BANDWIDTH] = scale_channel_rate(self, plan, FC_NCCL_CHANNEL_BANDWIDTH);
    double *network_Bps = &costs[FC_NCCL_NETWORK_CHANNEL_BANDWIDTH];
    *network_Bps = given_cost(self, FC_NCCL_NETWORK_CHANNEL_BANDWIDTH)
                       ? scale_channel_rate(self, plan, FC_NCCL_NETWORK_CHANNEL_BANDWIDTH)
                       : MIN(*network_Bps, costs[FC_NCCL_CHANNEL_BANDWIDTH]);
    if (includes_work(self, FC_NCCL_INTERNAL_LATENCY, FC_NCCL_COPY_BANDWIDTH))
        costs[FC_NCCL_COPY_BANDWIDTH] = INFINITY;
    /* The overhead of grouped sends grows with the peers, so no latency can include it. */
    if (includes_work(self, FC_NCCL_NETWORK_LATENCY, FC_NCCL_MESSAGE_OVERHEAD) &&
        !fc_nccl_considers(self, "p2p"))
        costs[FC_NCCL_MESSAGE_OVERHEAD] = 0;
}

/* Over sockets a CPU thread copies the data, which limits a channel too. In grouped sends one
 * thread serves all of a GPU's peers in both directions, which limits the sum. */
static hop slow_for_sockets(const fc_nccl_communicator *self, hop between)
{
    const fc_link *link = self->platform->link;
    double s_per_byte = link->ranges[0].overhead_s_per_byte;
    if (s_per_byte == 0)
        return between;
    between.connection_Bps = MIN(between.connection_Bps, 1 / s_per_byte);
    if (link->over_sockets && fc_nccl_considers(self, "p2p") &&
        !given_cost(self, FC_NCCL_NETWORK_EFFICIENCY))
        between.efficiency = MIN(between.efficiency, self->ranks_per_node / (2 * s_per_byte) /
                                                         (self->nics * fc_link_wire_rate(link)));
    return between;
}

static hop hop_of(const fc_nccl_communicator *self, const fc_plan *plan, bool networked)
{
    const double *costs = plan->nccl_costs;
    hop one = {costs[networked ? FC_NCCL_NETWORK_LATENCY : FC_NCCL_INTERNAL_LATENCY],
               costs[networked ? FC_NCCL_NETWORK_EFFICIENCY : FC_NCCL_INTERNAL_EFFICIENCY],
               costs[networked ? FC_NCCL_NETWORK_CHANNEL_BANDWIDTH : FC_NCCL_CHANNEL_BANDWIDTH]};
    if (fc_nccl_considers(self, "p2p")) {
        fc_nccl_peer_share share = fc_nccl_share_of_peer(self, plan);
        one.connection_Bps *= networked ? share.between : share.inside;
    } else if (fc_algorithm_has_protocols(plan->method.algorithm)) {
        one.connection_Bps *= fc_nccl_channel_stretch(self, plan);
    } else if (fc_nccl_considers_nvls(self) && !networked) {
        /* Every byte is copied into the switch's buffers and out of them. */
        one.connection_Bps =
            MIN(one.connection_Bps * fc_layout_heads_on(plan->layout, 0),
                costs[FC_NCCL_COPY_BANDWIDTH] * plan->channels / plan->method.channels);
    }
    return networked ? slow_for_sockets(self, one) : one;
}

/* What a message pays besides its bytes: the hop's latency, and those costs of the link that the
 * hop does not include (see nccl_hardware.h). */
static fc_link_range message_costs(const fc_plan *plan, double latency_s, bool networked)
{
    const fc_platform *platform = plan->platform;
    const fc_nccl_hardware *included = &platform->library.nccl_hardware;
    const fc_link *internal = platform->node.internal;
    fc_link_range costs = {.latency_s = latency_s};
    if (networked) {
        const fc_link_range *small = &platform->link->ranges[0];
        double gap_s = platform->link->own.gap_s > included->gap_s ? platform->link->own.gap_s : 0;
        costs.latency_s += small->latency_s + small->send_overhead_s + small->receive_overhead_s;
        costs.gap_s = gap_s;
    } else if (internal) {
        costs.latency_s =
            MAX(costs.latency_s + (internal->own.latency_s - included->internal_latency_s), 0);
        costs.gap_s = internal->own.gap_s > internal->usual.gap_s ? internal->own.gap_s : 0;
    }
    return costs;
}

static double usual_message_bytes(const fc_nccl_communicator *self, const fc_plan *plan)
{
    const fc_method *method = &plan->method;
    if (fc_nccl_considers(self, "p2p"))
        return (double)plan->bytes;
    bool has_blocks =
        fc_nccl_considers(self, "pat") ||
        (fc_nccl_considers(self, "ring") && !fc_collectives[method->algorithm->collective].rooted);
    int parts = has_blocks                     ? self->ranks
                : fc_nccl_considers_nvls(self) ? fc_layout_heads_on(plan->layout, 0)
                                               : 1;
    double bytes = (double)fc_everything(&plan->call).bytes / method->channels / parts;
    return (method->segment_bytes ? MIN(bytes, (double)method->segment_bytes) : bytes) /
           method->slices;
}

/* The proxy thread's work spaces a NIC's messages. Under LL it checks every flag, and so has less
 * to do for a message that is smaller than a channel's usual share.
 *
 * On some machines the LL channels of a NIC hold one another up so much that NCCL's choice of LL is
 * several times slower than Simple. Only a machine's own figure may predict that, so an estimate
 * is taken to be for all the channels together. */
static double proxy_work_s(const fc_nccl_communicator *self, const fc_plan *plan, double bytes)
{
    static const double USUAL_LL_BYTES = 4096;
    double work_s = plan->nccl_costs[FC_NCCL_MESSAGE_OVERHEAD];
    if (!g_str_equal(self->which.protocol, "ll"))
        return work_s / plan->pieces;
    if (!given_cost(self, FC_NCCL_MESSAGE_OVERHEAD))
        work_s /= fc_divide_up(self->channels, self->nics);
    return work_s * MIN(bytes * plan->pieces / USUAL_LL_BYTES, 1) / plan->pieces;
}

/* That work is hidden where the NIC needs longer for each message. It is then left out, since
 * messages that start together are much quicker to simulate. That is exact for many grouped sends,
 * which are all ready at once. Other calls need a margin. */
static double proxy_gap_s(const fc_nccl_communicator *self, const fc_plan *plan,
                          const fc_connection_profile *profile)
{
    enum { MANY_PEERS = 64 };
    double bytes = usual_message_bytes(self, plan), work_s = proxy_work_s(self, plan, bytes),
           wire_s = fc_profile_wire_bytes(profile, (uint64_t)bytes) / profile->link->bandwidth_Bps;
    return wire_s > (fc_nccl_considers(self, "p2p") && self->ranks >= MANY_PEERS ? 1 : 2) * work_s
               ? 0
               : work_s;
}

static fc_connection_profile profile_of(const fc_nccl_communicator *self, const fc_plan *plan,
                                        bool networked)
{
    enum { SLOTS = 8 };
    const fc_platform *platform = plan->platform;
    const fc_link *base =
        !networked && platform->node.internal ? platform->node.internal : platform->link;
    hop own = hop_of(self, plan, networked);
    fc_connection_profile profile =
        fc_profile_with_costs(base, FC_BY_NCCL, message_costs(plan, own.latency_s, networked));
    profile.padding = 1 / (payload_share(self) * own.efficiency) - 1;
    if (networked)
        profile.own_costs.gap_s = MAX(profile.own_costs.gap_s, proxy_gap_s(self, plan, &profile));
    profile.slots = SLOTS * plan->pieces / plan->method.slices;
    profile.is_one_of_many = fc_collectives[plan->method.algorithm->collective].personal;
    /* Flags travel with the data, so inside a node a chunk is passed on while it still arrives. */
    if (!networked && !fc_nccl_considers_simple(self))
        profile.pace_s_per_byte = 1 / own.connection_Bps;
    if (networked && fc_nccl_considers(self, "p2p")) {
        fc_nccl_peer_share share = fc_nccl_share_of_peer(self, plan);
        profile.window_bytes = SLOTS * share.between * FC_NCCL_PEER_CHUNK_BYTES;
        profile.stripes = plan->bytes > FC_NCCL_PEER_CHUNK_BYTES || plan->starts
                              ? plan->layout->nics_per_rank
                              : 1;
        own.connection_Bps /= profile.stripes;
    }
    double wire_Bps = own.connection_Bps * fc_profile_wire_bytes(&profile, 1 << 30) / (1 << 30);
    profile.own_costs.bandwidth_Bps =
        profile.pace_s_per_byte > 0 ? base->bandwidth_Bps : MIN(base->bandwidth_Bps, wire_Bps);
    return profile;
}

/* NCCL adds up data while it moves it, and its costs include that. A GPU that adds more slowly than
 * the costs assume spends the difference on top. Returns the rate of that extra work for one lane,
 * or 0 if there is none. */
static double extra_reduction_Bps(const fc_plan *plan)
{
    double own_Bps = plan->platform->node.work.reduction_Bps,
           included_Bps = plan->platform->library.nccl_hardware.reduction_Bps;
    if (own_Bps == 0 || (included_Bps > 0 && own_Bps >= included_Bps))
        return 0;
    double s_per_byte = 1 / own_Bps - (included_Bps > 0 ? 1 / included_Bps : 0);
    return 1 / (s_per_byte * plan->method.channels * plan->method.slices);
}

/* Time in which a channel works and sends nothing. It is the same on all ranks, so it can as well
 * be charged at the start.
 *
 * A ring's last step only copies what it has received, and grouped sends end by copying their last
 * chunk. Between nodes the NIC goes on sending meanwhile. PAT takes the ranks' blocks in turn. */
static double idle_s(const fc_nccl_communicator *self, const fc_plan *plan)
{
    double copy_Bps = plan->nccl_costs[FC_NCCL_COPY_BANDWIDTH];
    if (fc_nccl_considers(self, "pat"))
        return 1e-6 * fc_nccl_number(self, "pat_step") * self->ranks;
    if (self->nodes > 1)
        return 0;
    if (fc_nccl_considers(self, "p2p"))
        return fc_nccl_share_of_peer(self, plan).chunk_bytes / copy_Bps;
    if (!fc_nccl_considers(self, "ring") ||
        fc_collectives[plan->method.algorithm->collective].rooted)
        return 0;
    return (double)fc_everything(&plan->call).bytes / self->ranks / plan->channels / copy_Bps;
}

void fc_nccl_set_costs(const fc_nccl_communicator *self, fc_plan *plan)
{
    read_costs(self, plan);
    plan->launch_s = self->ranks > 1 ? plan->nccl_costs[FC_NCCL_LAUNCH] + idle_s(self, plan) : 0;
    plan->profiles =
        (fc_connection_profiles){profile_of(self, plan, true), profile_of(self, plan, false)};
    plan->reduction_Bps = extra_reduction_Bps(plan);
    bool adds = plan->reduction_Bps > 0 &&
                fc_collectives[plan->method.algorithm->collective].before == FC_EVERYONE;
    fc_platform_note_use(plan->platform, FC_USED_NCCL | (adds ? FC_USED_REDUCTION : 0));
}
