/* What a message costs, in the terms of SimGrid's network models: a delay, and then a flow of bytes
 * that shares its links with the others. docs/simgrid.md has the rules.
 *
 * SimGrid asks for a message's route before it tells the size, on which stripes and caches depend.
 * But SMPI first asks for the overhead of every send, except a large blocking one. That
 * **announces** the message, and its route is then the one for its size. A message that was not
 * announced gets the route for its sender's previous one of that kind. */
#pragma once

#include "sim/simgrid/platform/routes.h"

typedef struct fc_messages fc_messages;

/* SimGrid's precision. It complains of a shorter sleep, and lengthens it. */
#define FC_LEAST_SLEEP_S 1e-9

/* SMPI charges the overheads itself for messages below `detached_bytes`, which it buffers. */
fc_messages *fc_messages_new(const fc_allocation *allocation, uint64_t detached_bytes);
void fc_messages_free(fc_messages *messages);

/* Has the capacities of the links, and the route that was found last. */
const fc_routes *fc_messages_routes(const fc_messages *messages);

/* A rank begins a send. Returns how long it is busy before the message is issued. */
double fc_messages_announce(fc_messages *messages, const fc_op *send, bool is_blocking,
                            double now_s);

/* How long the receiver is busy once a message that SMPI buffers has arrived. `rank` is -1
 * if its sender has ended. */
double fc_messages_receive_s(fc_messages *messages, const fc_op *send, double now_s);

/* Finds the route that the next message between two ranks will take, and returns the latency of an
 * empty message on it. */
double fc_messages_route(fc_messages *messages, int from, int to, GError **error);

typedef struct {
    double delay_s; /* before its bytes flow: the handshake, its turn and its latency */
    /* What SimGrid's solver has to move: the bytes on the wire, for one unit of the route. */
    double work_bytes;
    double alone_s;  /* how long the flow takes with its route to itself */
    bool is_limited; /* to that by something other than its links */
    fc_op counted;   /* to be handed to fc_messages_end */
} fc_message_costs;

/* The next message between the two ranks starts, on the route of fc_messages_route. */
fc_message_costs fc_messages_start(fc_messages *messages, const fc_op *send, double now_s);

/* Needed only if the routes follow the demand. */
void fc_messages_end(fc_messages *messages, const fc_op *counted);

/* How long a rank takes over so much computation, if it is slow or the platform has noise. */
double fc_messages_cpu_s(fc_messages *messages, int rank, double seconds);

/* The rest is for collectives.h. */

/* While it is set, the rank's sends and receives cost nothing, unless they are planned. */
void fc_messages_set_free(fc_messages *messages, int rank, bool is_free);

/* The next send that the rank announces waits for its receive, however small it is. */
void fc_messages_set_synchronous(fc_messages *messages, int rank);

/* A message of a collective's plan, with the plan's correction. */
typedef struct {
    fc_op send;
    double correction;
} fc_planned_send;

bool fc_messages_is_eager(const fc_messages *messages, const fc_op *send);

/* The next send that the rank announces stands for this one. */
void fc_messages_plan(fc_messages *messages, int rank, const fc_planned_send *planned);

double fc_messages_planned_receive_s(fc_messages *messages, const fc_planned_send *planned,
                                     double now_s);

/* When the rank's last eager message will have left. */
double fc_messages_sending_until_s(const fc_messages *messages, int rank);
