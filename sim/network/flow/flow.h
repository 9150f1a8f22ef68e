/* The parts of the flow link model: flow.c takes operations through their stages, rendezvous.c
 * plays the handshakes, and wire.c puts the bytes on the links. */
#pragma once

#include "sim/engine/executor.h"

typedef enum {
    FC_POSTED,  /* on a rank that starts late */
    FC_STARTED, /* its CPU has turned to it */
    FC_DONE,
    FC_ISSUED,          /* the sender has paid its overhead */
    FC_REQUEST_ARRIVED, /* the receiver hears that a large message is waiting */
    FC_CLEARED,         /* the sender hears where to write */
    FC_READY_TO_LEAVE,
    FC_COPYING,  /* the sender's CPU has turned to its bytes */
    FC_ADMITTED, /* by the NIC */
    FC_LEFT,
    FC_ARRIVED,
    FC_READ_CONFIRMED, /* the sender hears that its buffer has been read */
} fc_stage;

/* A send. */
typedef struct fc_transfer {
    fc_request request;
    struct fc_transfer *next_on_connection;
    const fc_connection_profile *profile;
    fc_request *receive; /* once matched */
    fc_ticks latency;    /* of the data; before it leaves, of a handshake's message */
    int port;            /* whose use it counts towards, or -1 */
    uint16_t subflows;   /* still on the wire */
    bool announced : 1;  /* matching has seen it */
    bool requested : 1;  /* the receiver knows that it waits */
    bool delivered : 1;  /* the receiver has it from `request.op.ready` */
    bool sent : 1;       /* the send has finished */
} fc_transfer;

typedef struct {
    fc_executor executor;
    fc_solver *solver;
    fc_ticks solver_due;
    fc_instant ended;    /* in this instant, by the solver */
    fc_instant admitted; /* the transfers that go on the wire at the end of this instant */
    struct fc_port_use *ports;
} fc_flow_state;

/* Gives a rank's CPU more work, and returns when it will have done it. */
static inline fc_ticks fc_flow_occupy(fc_executor *executor, const fc_op *op, double seconds)
{
    fc_ticks free_at = *fc_executor_cpu(executor, op->rank, op->cpu);
    return fc_executor_occupy(executor, op, op->rank, MAX(free_at, executor->now), seconds);
}

/* Shows a message to matching, after those that were sent before it. */
void fc_flow_announce(fc_flow_state *self, fc_transfer *send);

void fc_rendezvous_advertise(fc_flow_state *self, fc_request *receive);
void fc_rendezvous_request(fc_flow_state *self, fc_transfer *send);
void fc_rendezvous_hear(fc_flow_state *self, fc_transfer *send);
void fc_rendezvous_answer(fc_flow_state *self, fc_transfer *send);
void fc_rendezvous_cleared(fc_flow_state *self, fc_transfer *send);
/* Tells the sender that its message has just been read. */
void fc_rendezvous_confirm(fc_flow_state *self, fc_transfer *send);

void fc_wire_init(fc_flow_state *self, fc_solver_new *new_solver);
void fc_wire_clear(fc_flow_state *self);
/* Queues a message on its connection. It comes back at the stage FC_LEFT. */
void fc_wire_send(fc_flow_state *self, fc_transfer *send);
/* The message has been received, so that its connection has room for another. */
void fc_wire_free_slot(fc_flow_state *self, const fc_transfer *send);
void fc_wire_admit(fc_flow_state *self, fc_transfer *send);
void fc_wire_start_admitted(fc_flow_state *self);
void fc_wire_schedule_ended(fc_flow_state *self);
void fc_wire_left(fc_flow_state *self, fc_transfer *send);
