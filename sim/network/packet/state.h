/* The state of the packet network. packet.c takes messages and steps through time, senders.c cuts
 * flows into chunks at their NICs, switches.c forwards those, spray.c chooses their paths, and
 * deadlock.c looks for cycles of credits.
 *
 * A chunk is one packet or a few. It may start on a link when the link is idle and the buffer at
 * the far end has room for all of it. It holds that room until it has left the next switch. Its
 * head reaches that switch at once, and the route's latency is added on delivery: so a buffer
 * stands for what a switch holds besides the bytes that are in flight on the cable. */
#pragma once

#include "models/platform/routing/detour.h"
#include "sim/core/events.h"
#include "sim/network/network.h"

typedef struct fc_packet_link fc_packet_link;
typedef struct fc_packet_flow fc_packet_flow;
typedef struct fc_packet_lane fc_packet_lane;

typedef enum { FC_LINK_IDLE, FC_FLOW_READY, FC_MESSAGE_LEFT } fc_packet_stage;

typedef struct fc_chunk {
    struct fc_chunk *next; /* in its queue */
    fc_packet_flow *flow;
    fc_packet_lane *input; /* whose buffer it is in; NULL at its NIC */
    double bytes;
    fc_ticks tail;          /* when its last byte is out of the slowest link so far */
    fc_ticks queued_at;     /* in its present queue */
    fc_ticks paused_before; /* that lane's `paused` then */
    int hop;                /* how many links it has started on */
    float delay_s;          /* of the switches and cables that a sprayed chunk has chosen */
    int detour, detour_end; /* it must first reach a switch in this range */
} fc_chunk;

struct fc_packet_lane {
    fc_packet_link *link;
    fc_packet_lane *next; /* of the same link, in a ring */
    int number;
    fc_chunk *first, *last; /* the queue, oldest first */
    double credit_bytes;    /* the room in the buffer at the far end */
    fc_ticks paused_since;  /* or FC_NEVER; this and the rest only while pauses are watched */
    fc_ticks paused;        /* in all */
    int freed_by, root; /* the link that its buffer waits for, and the root of that one's tree */
    fc_ticks long_wait; /* of a recent chunk for that link */
    bool can_move;      /* for deadlock.c */
};

struct fc_packet_link {
    fc_event event; /* of FC_LINK_IDLE */
    int number;
    int to; /* the switch at its far end, or -1 for a NIC */
    bool is_busy, is_listed, leaves_nic;
    double ticks_per_byte;
    fc_ticks idle_at;
    double queued_bytes;
    fc_packet_lane *turn; /* the lane that is asked first */
    struct {
        fc_packet_lane *input; /* gets its credits back when the link is next idle; may be NULL */
        double bytes;
        int root;
        fc_ticks queued_at;
    } sending;
    /* A NIC sends from the flow that has sent the fewest bytes since they all were there. */
    fc_heap flows;
    double served_bytes, newest_bytes;
    fc_packet_lane first_lane;
};

/* A message between two nodes. */
typedef struct fc_packet_message {
    fc_event event; /* of FC_MESSAGE_LEFT, and then in the list to be reported */
    fc_network_message *message;
    int flows_sending, flows_arriving;
    fc_ticks left_at, arrives_at; /* without the idle route's latency */
    bool has_left, is_listed, was_reported;
} fc_packet_message;

struct fc_packet_flow {
    fc_event event; /* of FC_FLOW_READY */
    fc_packet_message *message;
    double unsent_bytes, chunk_bytes;
    double turn_bytes; /* its key among its NIC's flows */
    int in_flight;     /* chunks */
    /* The links inside the two nodes and the flow's own limit set the pace of its chunks. */
    double limit_Bps;
    fc_ticks limit_free_at, paced_tail;
    bool is_sprayed; /* then its only cables are the two NICs' */
    int cables, host_links;
    int *links;     /* its cables in order, and then its links inside nodes */
    double delay_s; /* of the switches and cables of one shortest path */
    size_t place;   /* among the network's `flows` */
    /* Only while the run is watched. */
    GHashTable *arc_bytes; /* of a sprayed flow: from an arc's number to its bytes, as a double */
    int root;              /* of the tree in which it was paused the most */
    fc_ticks lead;         /* of that root over the others */
    fc_ticks nic_paused_before;
};

typedef struct {
    fc_network network;
    fc_network_setup setup;
    fc_network *inside; /* the flow network, for messages that stay off the fabric */
    fc_route route;
    fc_ticks now; /* may be ahead of the engine's */
    fc_events events;
    uint64_t order, draws;
    fc_packet_link **links;  /* by number; NULL until one is used */
    GPtrArray *used_links;   /* the same, without the gaps */
    GPtrArray *flows;        /* all that have not arrived */
    fc_ticks *host_free_at;  /* of each link inside a node, from the fabric's first_internal_link */
    fc_packet_link **listed; /* links that may be able to start a chunk now */
    size_t listed_count, listed_capacity;
    fc_event_list reports; /* messages that have left or arrived */
    fc_packet_message *starting;
    fc_pool chunks, messages, link_pool, lane_pool;
    int *levels;         /* for fc_next_lane */
    unsigned *deals;     /* how many chunks each switch has sprayed; NULL without spraying */
    fc_detours *detours; /* NULL without any */
} fc_packets;

/* links.c */
fc_packet_link *fc_packets_new_link(fc_packets *self, int number);
fc_packet_lane *fc_packets_lane(fc_packets *self, fc_packet_link *link, int number);

static inline fc_packet_link *fc_packets_link(fc_packets *self, int number)
{
    return self->links[number] ? self->links[number] : fc_packets_new_link(self, number);
}

static inline void fc_packets_schedule(fc_packets *self, fc_event *event, fc_packet_stage stage,
                                       fc_ticks time)
{
    *event = (fc_event){.order = self->order++, .stage = stage};
    fc_events_add(&self->events, event, time);
}

/* The link will be asked whether it can start a chunk. */
static inline void fc_packets_list(fc_packets *self, fc_packet_link *link)
{
    if (link->is_listed || link->is_busy)
        return;
    if (self->listed_count == self->listed_capacity) {
        self->listed_capacity = 2 * self->listed_capacity + 64;
        self->listed = g_renew(fc_packet_link *, self->listed, self->listed_capacity);
    }
    link->is_listed = true;
    self->listed[self->listed_count++] = link;
}

/* The engine will hear of the message's news. */
static inline void fc_packets_report(fc_packets *self, fc_packet_message *message)
{
    if (!message->is_listed)
        fc_event_list_append(&self->reports, &message->event);
    message->is_listed = true;
}

/* senders.c */
void fc_senders_start(fc_network *network, fc_flow flow, double bottleneck_Bps, fc_ticks now);
void fc_senders_offer(fc_packets *self, fc_packet_flow *flow);
/* The size of a NIC's next chunk, or 0 if it has none; and that chunk. */
double fc_senders_next_bytes(const fc_packet_link *nic);
fc_chunk *fc_senders_take(fc_packets *self, fc_packet_link *nic);
/* The chunk has started on its NIC's cable, or on its last link. */
void fc_senders_sent(fc_packets *self, const fc_chunk *chunk);
void fc_senders_arrived(fc_packets *self, fc_chunk *chunk);
void fc_senders_free_flow(void *flow);

/* switches.c */
void fc_switches_finish(fc_packets *self, fc_packet_link *link);
void fc_switches_serve_listed(fc_packets *self);

/* spray.c */
void fc_spray_count(fc_packets *self, const fc_packet_flow *flow, int change);
int fc_spray_next_link(fc_packets *self, fc_chunk *chunk, int at);

/* deadlock.c. Ends the run if some chunks can never move again. */
void fc_packets_check_deadlock(fc_packets *self);
