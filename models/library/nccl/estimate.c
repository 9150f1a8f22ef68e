/* NCCL's own estimate of a call's time, latency + bytes / bandwidth, by which it chooses.
 *
 * The bandwidth belongs to the whole call, whatever its hops and channels. It is no rate of a link,
 * and the simulation never uses it. */
#include <math.h>

#include "models/collective/patterns.h"
#include "models/library/nccl/communicator.h"

static double within(const fc_nccl_communicator *self, double value, const char *limit, int times)
{
    double most = times * fc_nccl_number(self, limit);
    return most > 0 ? MIN(value, most) : value;
}

static int ring_steps(const fc_nccl_communicator *self, fc_collective_id collective)
{
    return collective == FC_ALLREDUCE          ? 2 * (self->ranks - 1)
           : fc_collectives[collective].rooted ? self->ranks
                                               : self->ranks - 1;
}

/* The network's share is doubled on two nodes, where a tree has no inner node. */
static double nvls_bandwidth(const fc_nccl_communicator *self)
{
    fc_nccl_graph graph = self->nvls;
    int heads = graph.channels, nodes = self->nodes;
    bool is_tree = fc_nccl_considers(self, "nvls-tree");
    double efficiency = fc_nccl_number(self, "nvls_efficiency"),
           share = fc_nccl_number(self, "share");
    if (efficiency == 0) {
        if (is_tree && fc_nccl_flag(self, "nvls_tree_slows"))
            share *= nodes / (2.0 * (nodes - 1));
        return share * heads * MIN(graph.inside, graph.between / (is_tree && nodes > 2 ? 2 : 1));
    }
    double of_head = MIN(2 * efficiency * graph.inside * (heads - 1) / heads,
                         graph.between * (is_tree && nodes <= 2 ? 2 : 1));
    return share * heads * within(self, of_head, "channel_limit", 1) * self->ranks /
           ring_steps(self, FC_ALLREDUCE);
}

/* The rate at which the call gets through its bytes. */
static double bandwidth(const fc_nccl_communicator *self, fc_collective_id collective)
{
    if (fc_nccl_considers_nvls(self))
        return nvls_bandwidth(self);
    bool is_tree = fc_nccl_considers(self, "tree"), is_collnet = fc_nccl_considers(self, "collnet");
    fc_nccl_graph graph = is_tree || is_collnet ? self->tree : self->ring;
    double bus = fc_nccl_number(self, "base_bandwidth");
    if (bus == 0)
        bus = graph.channels * (self->nodes <= 2 || is_collnet ? graph.inside : graph.between);
    if (is_tree) {
        bus *= fc_nccl_number(self, "tree_share");
        bus =
            within(self, within(self, bus, "tree_channel_limit", graph.channels), "tree_limit", 1);
    }
    bus *= fc_nccl_number(self, "share");
    bus = within(self, within(self, bus, "channel_limit", graph.channels), "total_limit", 1);
    if (is_tree && self->has_plain_tree)
        bus *= fc_nccl_number(self, "plain_tree_share");
    if (fc_nccl_considers(self, "ring"))
        return bus * self->ranks / ring_steps(self, collective);
    return fc_nccl_considers(self, "pat") ? bus : bus / 2;
}

static double size_factor(const fc_nccl_communicator *self, double total_bytes)
{
    const fc_value *factors = fc_nccl_constant(self, "size_factors");
    if (fc_value_count(factors) == 0)
        return 1;
    double doublings = floor(log2(MAX(total_bytes / 64, 1)));
    return fc_read_quantity(
        self->diagnostics,
        fc_value_item(factors, (guint)MIN(doublings, fc_value_count(factors) - 1)), NULL,
        fc_parse_number, 1);
}

static double tree_constant(const fc_nccl_communicator *self, const char *name)
{
    fc_nccl_communicator tree = *self;
    tree.which.algorithm = "tree";
    return fc_nccl_number(&tree, name);
}

/* Where all the channels pass through the GPUs in one order, calls from the same root follow one
 * another in a pipeline, and NCCL counts one hop. */
static double rooted_ring_latency(const fc_nccl_communicator *self)
{
    const char *hop = self->nodes == 1 ? "internal_hop" : "network_hop";
    bool has_one_order = self->nodes == 1 ? !self->platform->node.internal_mesh
                                          : self->ranks_per_node == 1 || self->nics == 1;
    if (has_one_order)
        return fc_nccl_number(self, hop);
    return self->ranks *
           (fc_nccl_considers_simple(self) ? tree_constant(self, hop) : fc_nccl_number(self, hop));
}

static double ring_latency(const fc_nccl_communicator *self, fc_collective_id collective)
{
    int steps = ring_steps(self, collective), nodes = self->nodes;
    double inside = fc_nccl_number(self, "internal_hop");
    if (nodes == 1)
        return steps * inside;
    int crossings = collective != FC_ALLREDUCE                     ? nodes - 1
                    : fc_nccl_flag(self, "ring_counts_every_node") ? 2 * nodes
                                                                   : 2 * (nodes - 1);
    /* With one GPU on a node, no other hop hides a part of the network's latency. */
    double between = self->ranks_per_node == 1 && !fc_nccl_flag(self, "ring_counts_every_node")
                         ? tree_constant(self, "network_hop")
                         : fc_nccl_number(self, "network_hop");
    return (steps - crossings) * MAX(inside, fc_nccl_number(self, "posting_overhead")) +
           crossings * between;
}

static double latency_of_hops(const fc_nccl_communicator *self, fc_collective_id collective)
{
    if (fc_nccl_considers(self, "ring"))
        return fc_collectives[collective].rooted ? rooted_ring_latency(self)
                                                 : ring_latency(self, collective);
    int levels = fc_floor_log2(self->nodes), chain = self->ranks / self->nodes - 1;
    double inside = fc_nccl_number(self, "internal_hop"),
           between = fc_nccl_number(self, "network_hop");
    if (fc_nccl_considers(self, "tree"))
        return 2 * (chain * inside + levels * between);
    if (fc_nccl_considers(self, "collnet"))
        return 2 * chain * inside + between;
    if (fc_nccl_considers(self, "nvls"))
        return inside + (self->nodes > 1 ? between : 0);
    if (fc_nccl_considers(self, "nvls-tree"))
        return inside + 2 * levels * between;
    /* PAT's term for each rank has stayed when its steps became faster. */
    return levels * tree_constant(self, "network_hop") / 3.5 + 2.8 * self->ranks;
}

static double latency(const fc_nccl_communicator *self, fc_collective_id collective,
                      double total_bytes)
{
    double us = fc_nccl_number(self, "base_latency") + latency_of_hops(self, collective);
    bool is_on_plateau =
        fc_nccl_considers(self, "ring") && fc_nccl_considers_simple(self) &&
        collective == FC_ALLREDUCE && self->nodes > 1 &&
        total_bytes >= fc_nccl_number(self, "plateau_bytes") * self->channels * self->ranks;
    return is_on_plateau ? us * fc_nccl_number(self, "plateau_factor") : us;
}

/* NCCL 2.4 takes the tree up to the size at which its lower rate uses up the latency that it saves,
 * and LL while every thread has little to do. This ranks the candidates by those two rules. */
static double rank_by_thresholds(const fc_nccl_communicator *self, fc_collective_id collective,
                                 double total_bytes)
{
    bool has_nvlink = self->links.has_nvlink, is_tree = fc_nccl_considers(self, "tree");
    int chain = self->ranks / self->nodes - 1;
    double ring_rate = has_nvlink ? 5000.0 * self->channels : 5000,
           tree_rate = ring_rate * (has_nvlink ? (self->nodes == 2 ? 1.5 : 0.75) : 2.0 / 3),
           saved_us = 6.0 * (self->ranks - 1) - 15 * log2(self->nodes) - 4.0 * chain;
    bool wants_tree = collective == FC_ALLREDUCE && self->nodes > 1 && saved_us > 0 &&
                      (tree_rate > ring_rate ||
                       total_bytes <= saved_us * ring_rate * tree_rate / (ring_rate - tree_rate)),
         wants_ll = total_bytes <= 256.0 * self->channels * (is_tree ? 32 : 8.0 * self->ranks);
    return 2 * (is_tree != wants_tree) + (fc_nccl_considers_simple(self) == wants_ll);
}

double fc_nccl_estimate_us(const fc_nccl_communicator *self, fc_collective_id collective,
                           double total_bytes)
{
    if (self->ranks == 1 || fc_nccl_considers(self, "p2p"))
        return 0;
    if (fc_nccl_flag(self, "chooses_by_thresholds"))
        return rank_by_thresholds(self, collective, total_bytes);
    double rate = bandwidth(self, collective) * size_factor(self, total_bytes);
    return rate > 0 ? latency(self, collective, total_bytes) + total_bytes / (1000 * rate)
                    : INFINITY;
}
