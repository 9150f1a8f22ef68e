/* The LogGP network. Messages never meet inside it, so its whole state is two clocks for each NIC,
 * which say when that can next send and next receive.
 *
 * It is no fc_network. Under LogGOPSim's rules a message starts only when its CPU and its NIC are
 * both free, so sim/engine/loggopsim.c reads and moves these clocks together with the CPUs'. */
#pragma once

#include "sim/network/network.h"

typedef enum { FC_SENDING, FC_RECEIVING } fc_loggp_side;

typedef struct {
    fc_network_setup setup;
    int nics;         /* of a node */
    bool routed;      /* a route can add to a message's latency, or be missing */
    bool narrowed;    /* a route can be slower than the link */
    fc_ticks *clocks; /* a pair for each NIC, and then a pair for each rank's internal port */
    size_t first_internal_clock;
    fc_route route;
} fc_loggp;

void fc_loggp_init(fc_loggp *self, const fc_network_setup *setup);
void fc_loggp_clear(fc_loggp *self);

/* The clock of the NIC or internal port that a message uses at one of its ends. */
__attribute__((always_inline)) static inline fc_ticks *
fc_loggp_clock(const fc_loggp *self, const fc_op *send, const fc_connection_profile *profile,
               fc_loggp_side side)
{
    const fc_fabric *fabric = self->setup.fabric;
    int rank = side == FC_SENDING ? send->rank : send->peer, nic = 0;
    /* On a node without an internal link, MPI's messages between its ranks pass through the NIC. */
    bool is_internal = send->profile ? !fc_send_crosses_network(fabric, send)
                                     : profile->link != fabric->platform->link;
    if (is_internal)
        return &self->clocks[self->first_internal_clock + 2 * (size_t)rank + side];
    fc_location location = fabric->locations[rank];
    if (send->flags & FC_OP_RELAYED)
        location.slot = fabric->locations[send->peer].slot;
    if (self->nics > 1 &&
        fc_send_subflow(self->setup.program, fabric, send, profile).stripes < self->nics)
        nic = (fabric->platform->node.nic_of_slot[location.slot] + send->nic) % self->nics;
    return &self->clocks[2 * ((size_t)location.node * self->nics + nic) + side];
}

/* A small number, from 1, that tells a clock from the others that the same rank can use. */
static inline uint32_t fc_loggp_clock_number(const fc_loggp *self, const fc_ticks *clock)
{
    size_t index = (size_t)(clock - self->clocks);
    return index >= self->first_internal_clock ? 1 + index % 2
                                               : 3 + index % (2 * (size_t)self->nics);
}

typedef struct {
    double latency_s;  /* L, plus the delay of the route */
    double transfer_s; /* (s - 1)G, where s includes the packets' headers */
} fc_loggp_times;

/* Whether a send's times depend only on its size, its profile and its correction. */
static inline bool fc_loggp_ignores_ranks(const fc_loggp *self)
{
    return !self->routed && !self->setup.program->picks_nics;
}

/* `costs` are those of `profile` at the send's size. */
fc_loggp_times fc_loggp_times_of(fc_loggp *self, const fc_op *send,
                                 const fc_connection_profile *profile, const fc_link_range *costs);
