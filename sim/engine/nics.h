/* The sending side of the NICs, which hands messages to the network.
 *
 * A message first queues on its connection, which sends one at a time. Then it may wait for a slot
 * in the receiver's buffer (NCCL has a fixed number), and then for the NIC, which admits one
 * message in each gap g. */
#pragma once

#include "sim/engine/transfer.h"

/* The sending side of a port. The network's ports come first, and then an internal one for each
 * endpoint. */
typedef struct fc_port_use {
    fc_ticks admits_at; /* when the gap after its last message is over */
    fc_ticks busy_since;
    /* If no other port sent anything: when its link would be free, and its messages have left. */
    fc_ticks alone_free_at, alone_left_at;
    int transfers; /* that are leaving through it */
} fc_port_use;

void fc_nics_init(fc_messaging *self);
void fc_nics_clear(fc_messaging *self);

/* Queues a message on its connection. */
void fc_nics_send(fc_messaging *self, fc_transfer *send);

/* The NIC admits the message, now. */
void fc_nics_admit(fc_messaging *self, fc_transfer *send);

/* Hands the admitted messages to the network. */
void fc_nics_start_admitted(fc_messaging *self);

/* The message has left, so the next one on its connection may go. */
void fc_nics_left(fc_messaging *self, fc_transfer *send);

/* The message has been received, which frees its slot. */
void fc_nics_free_slot(fc_messaging *self, fc_transfer *send);
