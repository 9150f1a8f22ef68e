/* The interface of a network: what moves the bytes of messages from one NIC to another.
 *
 * Everything at the two hosts belongs to the engine above it: CPU overheads, matching, rendezvous,
 * the order of messages on a connection, and a NIC's gap. For each instant the engine calls
 *
 *     advance(now), then send(message) for each message that starts now, then settle(now).
 *
 * The network reports two moments of each message through its setup: `left`, when the last byte is
 * out of the sender, and `delivered`, when that byte reaches the receiver.
 *
 * To add a link model, define an fc_link_model in a file under sim/network/ and add it to the table
 * in link_models.c. tests/networks.c has a small one. */
#pragma once

#include "models/runtime/sends.h"
#include "sim/core/jitter.h"
#include "sim/core/request.h"
#include "sim/network/solver.h"

/* A send, as a network sees it. `request.op` has its endpoints and its size. */
typedef struct {
    /* Until it reports `left`, the network may queue the message by `request.event`, whose `order`
     * rises from one message to the next. */
    fc_request request;
    const fc_connection_profile *profile; /* its costs */
    fc_ticks latency; /* from leaving to delivery; the network sets it before `delivered` */
    int parts;        /* for the network's own count of subflows or packets; 0 at first */
    float queued;     /* the ticks of `latency` that it spends in the switches' queues */
} fc_network_message;

/* Hears how congestion spreads on a lossless fabric. A link is paused when the buffer at its far
 * end is full. The root of a congestion tree is a link that is itself not paused, but too slow for
 * the traffic that fills such buffers. */
typedef struct fc_pause_listener {
    /* `link` was paused for `duration`, by traffic that waited for `next` on its way to `root`. */
    void (*paused)(struct fc_pause_listener *self, int link, int next, int root, fc_ticks duration);
    /* The message was held up in the tree of `root`, which it does not cross. This comes before it
     * is delivered. */
    void (*held_up)(struct fc_pause_listener *self, fc_network_message *victim, int root);
} fc_pause_listener;

/* Two reasons for which the back-pressure solver ends a run with an error that its caller expects.
 */
typedef struct {
    double steps_left;    /* it counts its steps off these, and stops below 0 */
    bool needs_unfolding; /* a queue has formed in a folded run, which has merged its inputs */
} fc_early_end;

typedef struct {
    const fc_program *program;
    fc_fabric *fabric;
    fc_diagnostics *diagnostics; /* an error here ends the run */
    fc_jitter *jitter;           /* NULL without noise and slow ranks */
    fc_solver_new *new_solver;   /* for a link model that `has_solver` */

    void *listener;
    /* The message has left, now. Call this from `advance` or `send`. */
    void (*left)(void *listener, fc_network_message *message);
    /* The message is delivered `message->latency` after it left. Call this after `left`, as soon as
     * that is known: at once, or as late as the delivery itself. The message is then gone. */
    void (*delivered)(void *listener, fc_network_message *message);
    /* NULL unless the links' loads are watched. So many of the message's bytes take this route. */
    void (*routed)(void *listener, fc_network_message *message, const fc_route *route,
                   double wire_bytes);
    /* No message starts before this time, unless the network reports one. So within `settle`, a
     * network may work ahead up to then. */
    fc_ticks (*next_host_event)(void *listener);
    fc_pause_listener *pauses; /* NULL unless they are watched */
    fc_early_end *early_end;   /* may be NULL, unless the run is folded */
    bool *has_rounded;         /* see fc_solver_setup */
} fc_network_setup;

/* A message, if it were alone on the network. Congestion is measured against this. */
typedef struct {
    fc_ticks to_leave;
    fc_ticks on_link; /* its bytes' time on its narrowest link; below `to_leave` if rate-limited */
} fc_time_alone;

/* The first member of each network's own state. */
typedef struct fc_network fc_network;
struct fc_network {
    /* Does all that is due up to `now`. */
    void (*advance)(fc_network *network, fc_ticks now);
    /* Starts a message. */
    fc_time_alone (*send)(fc_network *network, fc_network_message *message, fc_ticks now);
    /* No more messages start at `now`. Returns when it next has something to do, or FC_NEVER. */
    fc_ticks (*settle)(fc_network *network, fc_ticks now);
    void (*free)(fc_network *network);
};

/* A value of --link-model: a network, and what the rest of the simulator may assume about it. */
typedef struct fc_link_model {
    const char *name;
    const char *summary; /* for --help */
    /* NULL only for the LogGP models. There a CPU and a NIC wait for each other, so the engine
     * reads the NICs' clocks itself (sim/engine/loggopsim.c). */
    fc_network *(*new_network)(const fc_network_setup *setup);
    /* Optional: the model that takes its place on a platform whose flow control is lossless. */
    const struct fc_link_model *when_lossless;
    /* Optional: the same with folding, which holds only until the run `needs_unfolding`. */
    const struct fc_link_model *while_unqueued;

    bool shares_links;     /* messages slow one another inside the fabric, not only at their NICs */
    bool has_buffers;      /* its switches queue packets, and pause the links before them */
    bool has_solver;       /* --solver applies */
    bool needs_real_paths; /* its fabric is unpooled; see fc_fabric_new_unpooled */
    bool uses_primitives;  /* calls and messages are priced from the platform's measured curves */

    /* The shortcuts of docs/shortcuts.md that are sound on it. */
    bool allows_folding;    /* a link with n equal loads behaves as one with an n-th of its rate */
    bool allows_abridging;  /* a link's rates follow from its flows, wherever those come from */
    bool allows_skipping;   /* once the ranks' times repeat, so does the network's own state */
    bool allows_condensing; /* a call's effect on other traffic follows from its links' loads */
} fc_link_model;

static inline const fc_link_model *fc_link_model_on(const fc_link_model *model,
                                                    const fc_platform *platform)
{
    return model->when_lossless && platform->flow_control == FC_LOSSLESS ? model->when_lossless
                                                                         : model;
}

/* Whether large messages play their link's rendezvous protocol, and register their buffers. */
static inline bool fc_link_model_has_handshakes(const fc_link_model *model)
{
    return model->new_network;
}

/* Overwrites `route` with that of a subflow of a message of `bytes`. If there is none, it ends the
 * run and returns false. */
static inline bool fc_network_route(const fc_network_setup *setup, const fc_subflow *subflow,
                                    uint64_t bytes, fc_route *route)
{
    return fc_is_ok(setup->diagnostics) &&
           fc_fabric_route(setup->fabric, subflow, bytes, route, &setup->diagnostics->error);
}

/* The latency of a send that meets no queue: its link's plus its route's `delay_s`, with noise. */
static inline fc_ticks fc_network_latency(const fc_network_setup *setup, const fc_op *send,
                                          double link_latency_s, double route_delay_s)
{
    return fc_jitter_latency(
        setup->jitter, send->rank, send->cpu,
        fc_corrected(setup->program, send,
                     link_latency_s * fc_send_latency_share(setup->program, send) + route_delay_s));
}
