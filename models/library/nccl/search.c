/* The outcome of NCCL's search for channels, on nodes whose GPUs are all wired alike.
 *
 * The search lays as many paths through a node as its links have room for, all at one speed from a
 * fixed list. It starts with the fastest, and takes a slower one only for a higher total. */
#include <math.h>

#include "models/library/nccl/communicator.h"

enum { MOST_HEADS = 32, FEW_CHANNELS = 16 };

/* The links' payload rates come from header sizes, and miss NCCL's round figures by this much. */
static const double ROUNDING = 1.01;

static double speed_at(const fc_nccl_communicator *self, const fc_value *speeds, guint index)
{
    return fc_read_quantity(self->diagnostics, fc_value_item(speeds, index), NULL, fc_parse_number,
                            1);
}

/* The fastest of the list that is within `limit`, or the limit itself if none is. */
static double speed_within(const fc_nccl_communicator *self, double limit)
{
    const fc_value *speeds = fc_nccl_constant(self, "speeds");
    for (guint i = 0; i < fc_value_count(speeds); i++)
        if (speed_at(self, speeds, i) <= ROUNDING * limit)
            return speed_at(self, speeds, i);
    return limit;
}

static bool is_mesh(const fc_nccl_communicator *self)
{
    return self->platform->node.internal_mesh && self->ranks_per_node > 1;
}

/* What one GPU can send to the others of its node. A mesh's links to idle GPUs are of no use. */
static double capacity_inside(const fc_nccl_communicator *self)
{
    double all = self->links.internal_Bps / 1e9;
    return is_mesh(self) ? all * (self->ranks_per_node - 1) / (self->platform->node.ranks - 1)
                         : all;
}

/* A path that need not close into a ring leaves out one GPU's link, and the paths take turns. */
static double capacity_of_paths(const fc_nccl_communicator *self)
{
    int ranks = self->ranks_per_node;
    return ranks == 1 ? INFINITY : capacity_inside(self) * ranks / (ranks - 1);
}

static double crossing_speed(const fc_nccl_communicator *self)
{
    return self->nodes > 1 && self->ranks_per_node > 1 ? fc_nccl_number(self, "crossing_speed") : 0;
}

static int most_searched(const fc_nccl_communicator *self)
{
    return (int)CLAMP(fc_nccl_number(self, "max_channels"), 2, FC_MOST_CHANNELS) / 2;
}

static int count_within(double capacity, double speed)
{
    return (int)MIN(ROUNDING * capacity / speed, FC_MOST_CHANNELS);
}

static int count_rings(const fc_nccl_communicator *self, double speed)
{
    int peers = self->ranks_per_node - 1, most = most_searched(self);
    if (self->nodes == 1 && is_mesh(self) && peers <= most)
        return MIN(peers * count_within(capacity_inside(self) / peers, speed), most - most % peers);
    if (self->nodes == 1)
        return MIN(count_within(capacity_inside(self), speed), most);
    double crossing = crossing_speed(self);
    if (crossing > 0) /* each ring takes the link from one CPU to another */
        most = MIN(most, count_within(crossing, speed) * self->ranks_per_node * peers);
    int through_nics = self->nics * count_within(self->links.nic_Bps / 1e9, speed);
    return MIN(MIN(through_nics, count_within(capacity_of_paths(self), speed)), most);
}

/* One thread block cannot keep up with a fast channel, so that becomes two. */
static fc_nccl_graph split(const fc_nccl_communicator *self, fc_nccl_graph graph)
{
    bool is_newer = self->platform->node.device.compute_capability > 80;
    if (!fc_nccl_flag(self, "splits_fast_channels") || graph.inside < 25 ||
        (is_newer && graph.inside < 50 && graph.channels > 4) ||
        graph.channels >= most_searched(self))
        return graph;
    return (fc_nccl_graph){MIN(2 * graph.channels, most_searched(self)), graph.inside / 2,
                           graph.between / 2};
}

static fc_nccl_graph search_rings(const fc_nccl_communicator *self)
{
    const fc_value *speeds = fc_nccl_constant(self, "speeds");
    fc_nccl_graph best = {0};
    for (guint i = 0; i < fc_value_count(speeds); i++) {
        double speed = speed_at(self, speeds, i);
        if (best.channels && speed <= 0.49 * best.between)
            break;
        int count = speed > 0 ? count_rings(self, speed) : 0;
        if (count * speed > best.channels * best.between)
            best = (fc_nccl_graph){count, speed, speed};
    }
    if (best.channels)
        return split(self, best);
    double slowest = (self->nodes > 1 ? self->links.nic_Bps : self->links.internal_Bps) / 1e9;
    return (fc_nccl_graph){1, slowest, slowest};
}

/* A tree has the ring's channels. On two nodes it sends half as much between them as inside, so
 * NCCL looks for up to twice the speed inside. */
static fc_nccl_graph search_trees(const fc_nccl_communicator *self)
{
    fc_nccl_graph tree = self->ring;
    double room = MIN(2 * tree.between, capacity_of_paths(self) / tree.channels);
    if (self->nodes > 1)
        tree.inside = MAX(speed_within(self, room), tree.between);
    return tree;
}

/* Each GPU's link carries a part for every head, and a head's own carries its part twice. */
static fc_nccl_graph search_nvls(const fc_nccl_communicator *self)
{
    if (!self->platform->node.nvls)
        return (fc_nccl_graph){0};
    int heads = MIN(self->ranks_per_node, MOST_HEADS);
    if (self->nodes > 1)
        heads = MIN(heads, self->nics);
    double room = capacity_inside(self) / (heads + 1),
           nic = self->nodes > 1 ? self->links.nic_Bps / 1e9 : INFINITY,
           inside = speed_within(self, MIN(room, nic));
    return (fc_nccl_graph){heads, inside, speed_within(self, MIN(2 * inside, nic))};
}

static int count_channels(const fc_nccl_communicator *self)
{
    int channels = 2 * self->ring.channels;
    if (self->nodes > 1 && self->ring.inside > 45 && channels < FEW_CHANNELS &&
        fc_nccl_flag(self, "doubles_few_channels"))
        channels *= 2;
    if (self->nodes == 1 && is_mesh(self) && fc_nccl_flag(self, "keeps_node_channels"))
        channels *= (self->platform->node.ranks - 1) / (self->ranks_per_node - 1);
    if (self->nvls.channels && self->ranks_per_node > 2 &&
        fc_nccl_flag(self, "matches_nvls_channels"))
        channels = MAX(channels, (int)MIN(fc_nccl_number(self, "nvls_channels"), FC_MOST_CHANNELS));
    return MIN(channels, 2 * most_searched(self));
}

/* What a log showed of such a communicator, or nothing. */
static fc_nccl_search logged_search(const fc_nccl_communicator *self)
{
    const GArray *searches = self->platform->library.nccl_setup.searches;
    for (guint i = 0; i < searches->len; i++) {
        fc_nccl_search one = g_array_index(searches, fc_nccl_search, i);
        if (one.ranks_per_node == self->ranks_per_node && one.spans_nodes == (self->nodes > 1))
            return one;
    }
    return (fc_nccl_search){0};
}

void fc_nccl_search_channels(fc_nccl_communicator *self)
{
    const fc_nccl_setup *setup = &self->platform->library.nccl_setup;
    fc_nccl_search logged = logged_search(self);
    self->ring = logged.ring.channels ? logged.ring : search_rings(self);
    self->tree = logged.tree.channels ? logged.tree : search_trees(self);
    self->nvls =
        logged.nvls.channels && self->platform->node.nvls ? logged.nvls : search_nvls(self);
    self->has_plain_tree =
        logged.tree.channels
            ? logged.has_plain_tree
            : self->ranks_per_node == 1 || (self->nodes > 1 && fc_nccl_flag(self, "plain_tree"));
    int channels = logged.channels ? logged.channels : count_channels(self);
    self->channels = MAX(MIN(channels, setup->most_channels), setup->least_channels);
}
