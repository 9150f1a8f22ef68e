/* Forwards chunks. An output serves the chunks of a lane in the order of their arrival. Each input
 * can have a buffer's worth of those, so a busy output is shared equally among its input ports,
 * however many flows each has. The seed orders the chunks that arrive together. */
#include "base/hash.h"
#include "models/platform/routing/lanes.h"
#include "sim/network/packet/state.h"

/* The lane of `link` for a chunk that came by `input`. */
static fc_packet_lane *lane_after(fc_packets *self, const fc_packet_lane *input,
                                  fc_packet_link *link)
{
    if (!self->levels || input->link->leaves_nic || link->to < 0)
        return &link->first_lane;
    const fc_arc *arcs = self->setup.fabric->arcs;
    int number =
        fc_next_lane(self->levels, &arcs[input->link->number], &arcs[link->number], input->number);
    return fc_packets_lane(self, link, number);
}

static void enqueue(fc_packets *self, fc_chunk *chunk)
{
    const fc_packet_flow *flow = chunk->flow;
    fc_packet_link *link = fc_packets_link(
        self, flow->is_sprayed ? fc_spray_next_link(self, chunk, chunk->input->link->to)
                               : flow->links[chunk->hop]);
    fc_packet_lane *lane = lane_after(self, chunk->input, link);
    chunk->next = NULL;
    chunk->queued_at = self->now;
    chunk->paused_before = lane->paused + MAX(self->now - lane->paused_since, 0);
    *(lane->first ? &lane->last->next : &lane->first) = chunk;
    lane->last = chunk;
    link->queued_bytes += chunk->bytes;
    fc_packets_list(self, link);
}

/* Ends the lane's pause, if it has one. Returns the root of the tree that the chunk has waited in:
 * the lane's own link, unless that was paused for a good part of the wait. A flow keeps the root
 * that has paused it the most (the majority vote of Boyer and Moore). */
static int blame(fc_packets *self, fc_packet_lane *lane, const fc_chunk *chunk)
{
    static const double GOOD_PART = 0.1;
    fc_ticks pause = self->now - lane->paused_since;
    if (pause > 0) {
        self->setup.pauses->paused(self->setup.pauses, lane->link->number, lane->freed_by,
                                   lane->root, pause);
        lane->paused += pause;
    }
    lane->paused_since = FC_NEVER;
    fc_packet_flow *flow = chunk->flow;
    if (lane->link->leaves_nic) {
        fc_ticks held = lane->paused - flow->nic_paused_before;
        flow->nic_paused_before = lane->paused;
        flow->lead += flow->root == lane->root ? held : -held;
        flow->root = flow->lead < 0 ? lane->root : flow->root;
        flow->lead = fabs(flow->lead);
    }
    bool was_paused =
        lane->paused - chunk->paused_before > GOOD_PART * (self->now - chunk->queued_at);
    if (was_paused && !lane->link->leaves_nic && flow->lead == 0)
        flow->root = lane->root;
    return was_paused ? lane->root : lane->link->number;
}

static void transmit(fc_packets *self, fc_packet_lane *lane, fc_chunk *chunk)
{
    fc_packet_link *link = lane->link;
    link->is_busy = true;
    link->turn = lane->next;
    link->idle_at = self->now + MAX(fc_whole_ticks(chunk->bytes * link->ticks_per_byte), 1);
    link->sending.input = chunk->input;
    link->sending.bytes = chunk->bytes;
    link->sending.queued_at = chunk->queued_at;
    if (self->setup.pauses)
        link->sending.root = blame(self, lane, chunk);
    fc_packets_schedule(self, &link->event, FC_LINK_IDLE, link->idle_at);
    lane->credit_bytes -= chunk->bytes;
    chunk->tail = MAX(chunk->tail, link->idle_at);
    chunk->input = lane;
    chunk->hop++;
    if (link->leaves_nic)
        fc_senders_sent(self, chunk);
    if (link->to < 0)
        fc_senders_arrived(self, chunk);
    else
        enqueue(self, chunk);
}

/* The lanes take turns. */
static void serve(fc_packets *self, fc_packet_link *link)
{
    fc_packet_lane *lane = link->turn;
    do {
        fc_chunk *first = lane->first;
        double bytes = link->leaves_nic ? fc_senders_next_bytes(link) : first ? first->bytes : 0;
        if (bytes > lane->credit_bytes) {
            if (self->setup.pauses)
                lane->paused_since = MIN(lane->paused_since, self->now);
        } else if (first) {
            lane->first = first->next;
            link->queued_bytes -= bytes;
            transmit(self, lane, first);
            return;
        } else if (bytes > 0) {
            transmit(self, lane, fc_senders_take(self, link));
            return;
        }
        lane = lane->next;
    } while (lane != link->turn);
}

/* A buffer is full of the chunks that stay in it longest, and not of the victims that pass them. So
 * it blames the link of the longest wait, of which the memory fades with each chunk. */
static void note_wait(const fc_packets *self, fc_packet_lane *input, const fc_packet_link *output)
{
    static const double FADING = 0.95;
    fc_ticks wait = self->now - output->sending.queued_at;
    input->long_wait *= FADING;
    if (wait < input->long_wait && output->number != input->freed_by)
        return;
    input->long_wait = MAX(input->long_wait, wait);
    input->freed_by = output->number;
    input->root = output->sending.root;
}

void fc_switches_finish(fc_packets *self, fc_packet_link *link)
{
    fc_packet_lane *input = link->sending.input;
    link->is_busy = false;
    fc_packets_list(self, link);
    if (!input)
        return;
    input->credit_bytes += link->sending.bytes;
    if (self->setup.pauses)
        note_wait(self, input, link);
    fc_packets_list(self, input->link);
}

/* Serving a link lists the next one of its chunk. Each such wave is served in a random order. */
void fc_switches_serve_listed(fc_packets *self)
{
    for (size_t first = 0, end = 0; first < self->listed_count; first++) {
        end = first == end ? self->listed_count : end;
        size_t chosen = first;
        if (end - first > 1)
            chosen +=
                (fc_hash(self->setup.fabric->seed, self->draws++) >> 32) * (end - first) >> 32;
        fc_packet_link *link = self->listed[chosen];
        self->listed[chosen] = self->listed[first];
        link->is_listed = false;
        serve(self, link);
    }
    self->listed_count = 0;
}
