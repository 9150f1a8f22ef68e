/* How NCCL divides a call among its channels, and a channel's share into chunks and slices. */
#include <math.h>

#include "models/collective/patterns.h"
#include "models/library/nccl/communicator.h"

/* A connection's buffer has eight slots, and these are the payloads of one. */
enum { LL_SLOT_BYTES = 32 << 10, LL128_SLOT_BYTES = 576000, SIMPLE_SLOT_BYTES = 512 << 10 };

/* A Simple ring's chunk fills four slots, and goes as two slices unless it is as small as this. */
enum { RING_CHUNK_BYTES = 4 * SIMPLE_SLOT_BYTES, WHOLE_CHUNK_BYTES = 32 << 10 };

enum { NVLINK_PEER_CHUNK_BYTES = 512 << 10 };

/* The peers that a channel of grouped sends serves at a time. */
enum { PEERS_IN_BATCH = 8 };

static const double KiB = 1024;

static double total_bytes_of(const fc_plan *plan)
{
    return (double)fc_everything(&plan->call).bytes;
}

/* How many channels a call has work for: each needs enough bytes for its threads, and a least
 * traffic. NCCL rounds the first count down and the second up. */
typedef struct {
    double by_threads, by_traffic;
} channel_room;

static channel_room find_room(const fc_nccl_communicator *self, const fc_plan *plan)
{
    fc_collective_id collective = plan->method.algorithm->collective;
    bool is_ring = fc_nccl_considers(self, "ring"), is_simple = fc_nccl_considers_simple(self);
    double threads = fc_nccl_number(self, "threads"), total = total_bytes_of(plan);
    if (is_ring && is_simple && self->ring.channels * self->ring.inside <= 12)
        threads = MIN(threads, 256);
    double least = threads * fc_nccl_number(self, "thread_bytes") *
                   (is_ring && g_str_equal(self->which.protocol, "ll") ? self->ranks : 1),
           traffic = collective == FC_ALLREDUCE ? 2 * total : total;
    return (channel_room){total / MAX(least, 1),
                          traffic / MAX(fc_nccl_number(self, "least_traffic"), 1)};
}

static int count_channels(const fc_nccl_communicator *self, const fc_plan *plan)
{
    channel_room room = find_room(self, plan);
    return (int)CLAMP(MIN(floor(room.by_threads), ceil(room.by_traffic)), 1, self->channels);
}

double fc_nccl_channel_stretch(const fc_nccl_communicator *self, const fc_plan *plan)
{
    channel_room room = find_room(self, plan);
    double channels = CLAMP(MIN(room.by_threads, room.by_traffic), 1, self->channels);
    return plan->channels == count_channels(self, plan) ? channels / plan->channels : 1;
}

/* Halves a chunk while a channel's share has fewer than `wanted` of them, down to `least`. */
static double shrink(double chunk, double share, double wanted, double least)
{
    while (share < wanted * chunk && chunk > least)
        chunk /= 2;
    return chunk;
}

/* A pipeline needs some chunks for each of its stages. */
static double shrink_for_depth(double chunk, double share, double depth, double first,
                               double second)
{
    chunk = shrink(chunk, share, first * depth, 128 * KiB);
    return shrink(shrink(chunk, share, second * depth, 64 * KiB), share, depth, 32 * KiB);
}

static double chunk_bytes(const fc_nccl_communicator *self, const fc_plan *plan, double share)
{
    int levels = fc_floor_log2(self->nodes), ranks = self->ranks_per_node;
    bool is_tree = fc_nccl_considers(self, "tree");
    if (g_str_equal(self->which.protocol, "ll"))
        return LL_SLOT_BYTES;
    if (!fc_nccl_considers_simple(self)) {
        double steps = is_tree ? (1 + levels + 0.1 * ranks) / ranks : 0;
        return shrink(shrink(LL128_SLOT_BYTES, share, 64 * steps, 128 * KiB), share, 16 * steps,
                      32 * KiB);
    }
    if (fc_nccl_considers(self, "collnet"))
        return shrink_for_depth(256 * KiB, share, ranks, 64, 8);
    if (is_tree && fc_nccl_flag(self, "shrinks_tree_chunks"))
        return shrink_for_depth(SIMPLE_SLOT_BYTES, share, ranks - 1 + levels, 8, 4);
    if (fc_nccl_considers(self, "pat"))
        return 0;
    bool is_rooted = fc_collectives[plan->method.algorithm->collective].rooted;
    return is_tree || is_rooted ? SIMPLE_SLOT_BYTES : RING_CHUNK_BYTES;
}

/* Under LL and LL128, a GPU passes a chunk on while it still arrives, and only a NIC waits for all
 * of it. A simulated message must arrive whole at every hop. So a broadcast's chunks are cut until
 * filling its chain takes as long as the NICs' waits alone would. */
static int count_pieces(const fc_nccl_communicator *self, const fc_plan *plan, double chunk)
{
    enum { MOST_PIECES = 8, LEAST_PIECE_BYTES = 2 << 10 };
    if (fc_nccl_considers_simple(self) ||
        !fc_collectives[plan->method.algorithm->collective].rooted)
        return 1;
    double between =
               (self->nodes - 1) * fc_divide_up(self->channels, self->nics) / self->links.nic_Bps,
           inside = (self->ranks - self->nodes) * self->channels / self->links.internal_Bps,
           wanted = between > 0 ? round((between + inside) / between) : MOST_PIECES;
    return (int)CLAMP(MIN(wanted, chunk / LEAST_PIECE_BYTES), 1, MOST_PIECES);
}

/* `share` is what one channel takes to one head. */
static double nvls_chunk_bytes(const fc_nccl_communicator *self, double share)
{
    if (fc_nccl_considers(self, "nvls"))
        return share < 2 * 32 * KiB     ? 16 * KiB
               : share < 8 * 64 * KiB   ? 32 * KiB
               : share < 64 * 128 * KiB ? 64 * KiB
                                        : 128 * KiB;
    return share < 64 * KiB                            ? 32 * KiB
           : self->nodes >= 4 || share < 4 * 128 * KiB ? 64 * KiB
                                                       : 128 * KiB;
}

/* Every channel of NVLS serves all the heads. So the channels differ only in their tree and their
 * NIC, and those that agree in both are simulated as one. */
static double divide_for_nvls(const fc_nccl_communicator *self, int channels, fc_plan *plan)
{
    int heads = MIN(self->nvls.channels, fc_layout_fewest_heads(plan->layout)),
        trees = fc_nccl_considers(self, "nvls-tree") && self->nodes > 1 ? 2 : 1,
        nics = self->nodes > 1 ? plan->layout->nics_per_rank : 1;
    fc_layout_keep_heads(plan->layout, MAX(heads, 1));
    plan->channels = channels ? channels
                              : (int)CLAMP(fc_nccl_number(self, "nvls_channels"), 1,
                                           self->platform->library.nccl_setup.most_channels);
    plan->method.channels = MIN(MIN(trees * nics, plan->channels), FC_MOST_CHANNELS / 2);
    double share = total_bytes_of(plan) / plan->channels / MAX(heads, 1);
    return nvls_chunk_bytes(self, share) * plan->channels / plan->method.channels;
}

static int round_up_to_power_of_two(double number)
{
    return 1 << fc_ceil_log2((int)CLAMP(ceil(number), 1, FC_MOST_CHANNELS));
}

static int channels_of_grouped_sends(const fc_nccl_communicator *self)
{
    return round_up_to_power_of_two(self->channels);
}

/* Each channel finishes a batch of peers before it begins its next. Here all the channels do so
 * together, which costs one more latency for every few dozen peers. */
static void divide_for_peers(const fc_nccl_communicator *self, fc_plan *plan)
{
    plan->thread_blocks = channels_of_grouped_sends(self);
    if (fc_collectives[plan->method.algorithm->collective].personal)
        plan->method.window = PEERS_IN_BATCH * channels_of_grouped_sends(self);
}

/* A mesh has no link to spare for the way from a ring's last GPU back to the NIC of its first. */
static bool can_alternate(const fc_nccl_communicator *self, const fc_layout *layout)
{
    return self->platform->node.internal_mesh && self->nodes > 1 && layout->most % 2 == 0 &&
           fc_layout_fewest_heads(layout) == layout->most;
}

void fc_nccl_divide(const fc_nccl_communicator *self, int channels, fc_plan *plan)
{
    fc_method *method = &plan->method;
    double chunk = 0;
    method->slices = method->channels = plan->pieces = 1;
    if (fc_nccl_considers(self, "p2p")) {
        divide_for_peers(self, plan);
        return;
    }
    if (fc_nccl_considers_nvls(self)) {
        chunk = divide_for_nvls(self, channels, plan);
    } else {
        fc_layout_keep_heads(plan->layout, self->ring.channels);
        plan->channels = method->channels = channels ? channels : count_channels(self, plan);
        double share = total_bytes_of(plan) / method->channels;
        chunk = chunk_bytes(self, plan, share);
        method->slices =
            chunk == RING_CHUNK_BYTES && share / self->ranks > WHOLE_CHUNK_BYTES ? 2 : 1;
        plan->pieces = count_pieces(self, plan, MIN(chunk, share));
        chunk = plan->pieces > 1 ? ceil(MIN(chunk, share) / plan->pieces) : chunk;
        plan->layout->alternates =
            fc_nccl_considers(self, "ring") && can_alternate(self, plan->layout);
    }
    method->segment_bytes = (uint64_t)chunk;
    plan->thread_blocks = plan->channels;
}

/* NCCL gives a peer fewer channels as the peers become more. */
static int most_channels_of_remote_peer(const fc_nccl_communicator *self, const fc_plan *plan)
{
    int all = channels_of_grouped_sends(self), nics = plan->layout->nics_per_rank, channels = 2;
    double speed = fc_nccl_number(self, "peer_channel_speed");
    if (speed == 0)
        return MAX(round_up_to_power_of_two(nics), 2.0 * self->ranks > 4 * all ? 1 : channels);
    channels = round_up_to_power_of_two(MAX(nics, nics * self->links.nic_Bps / 1e9 / speed));
    while (channels > 1 && channels * fc_divide_up(self->ranks, PEERS_IN_BATCH) > all)
        channels /= 2;
    return channels;
}

/* A block is first spread over the channels that the peer has to itself, as far as it is large
 * enough. It takes more, up to `most`, only if their parts would be very large. */
static int count_parts(const fc_nccl_communicator *self, double bytes, double chunk, int most)
{
    int own = most;
    while (own > 1 && (double)own * self->ranks > channels_of_grouped_sends(self))
        own /= 2;
    double least_part = self->nodes > 1 ? chunk / 2 : chunk / 8,
           largest_part = self->nodes > 1 ? chunk : 32 * chunk;
    int parts = (int)CLAMP(ceil(bytes / least_part), 1, own);
    while (bytes / parts > largest_part && 2 * parts <= most)
        parts *= 2;
    return parts;
}

fc_nccl_peer_share fc_nccl_share_of_peer(const fc_nccl_communicator *self, const fc_plan *plan)
{
    const fc_collective *collective = &fc_collectives[plan->method.algorithm->collective];
    int all = channels_of_grouped_sends(self), remote = most_channels_of_remote_peer(self, plan),
        most = self->nodes > 1          ? remote
               : self->links.has_nvlink ? all
                                        : MIN(all, 2);
    double chunk = self->nodes == 1 && self->links.has_nvlink ? NVLINK_PEER_CHUNK_BYTES
                                                              : FC_NCCL_PEER_CHUNK_BYTES,
           bytes = (double)plan->bytes;
    int parts = count_parts(self, bytes, chunk, most);
    fc_nccl_peer_share share = {parts, self->nodes > 1 ? parts : remote, MIN(bytes / parts, chunk)};
    /* The largest of uneven blocks decides, and it can have all the channels of a peer. */
    if (collective->uneven && (plan->starts || bytes == 0))
        share.inside = share.between = most;
    else if (collective->size == FC_SIZE_BLOCK && self->nodes == 1)
        share.inside = MIN(parts, (double)all / self->ranks); /* a GPU's own block takes its turn */
    return share;
}
