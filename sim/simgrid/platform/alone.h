/* What a message costs when nothing else is under way: the stages of the flow model, in
 * sim/engine/messaging.c and rendezvous.c, added up. */
#pragma once

#include "sim/core/jitter.h"
#include "sim/simgrid/platform/routes.h"

typedef struct {
    fc_routes routes;
    fc_jitter *jitter;          /* may be NULL */
    uint64_t *registered_bytes; /* of each rank */
} fc_lone_costs;

static inline const fc_connection_profile *fc_lone_profile(const fc_lone_costs *costs,
                                                           const fc_op *send)
{
    return fc_send_profile(&costs->routes.program, costs->routes.fabric, send);
}

/* How long a rank takes over so much work, if it is slow or the platform has noise. */
static inline double fc_lone_cpu_s(fc_lone_costs *costs, int rank, double seconds)
{
    return costs->jitter ? fc_jitter_cpu_s(costs->jitter, rank, 0, seconds) : seconds;
}

/* The factor of the platform's ping-pong, which is its measurement of single messages. */
double fc_lone_correction(const fc_lone_costs *costs, const fc_op *send);

/* These two are for the route that was found last, without CPUs. The latency is without a
 * correction. */
double fc_lone_latency_s(fc_lone_costs *costs, const fc_op *send);
double fc_lone_flow_s(fc_lone_costs *costs, const fc_op *send, double correction);

/* What a large message's protocol adds, once its receive is posted. */
typedef struct {
    double sender_s, receiver_s; /* of their CPUs */
    double latency_s;
} fc_handshake;

fc_handshake fc_lone_handshake(fc_lone_costs *costs, const fc_op *send, double signal_latency_s);
