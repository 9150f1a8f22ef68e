/* What a call sends, found by a dry run of its algorithm. */
#pragma once

#include "models/library/plan.h"
#include "models/runtime/program.h"

static inline unsigned fc_plan_send_flags(const fc_plan *plan)
{
    return (plan->method.relayed ? FC_OP_RELAYED : 0) | (plan->is_uncached ? FC_OP_UNCACHED : 0);
}

/* A message of a step as a send, with ranks and channels numbered as the algorithm does. */
static inline fc_op fc_plan_send(const fc_plan *plan, int rank, const fc_step *step, int index)
{
    const fc_message *message = &step->messages[index];
    return (fc_op){.kind = FC_OP_SEND,
                   .bytes = message->bytes,
                   .rank = rank,
                   .peer = message->peer,
                   .flags = fc_plan_send_flags(plan),
                   .nic = step->nic,
                   .channel = message->channel,
                   .profile = plan->profiles.network.link != NULL};
}

/* How much is sent. */
typedef struct {
    double messages, network_bytes;
} fc_tally;

static inline void fc_tally_add(fc_tally *sum, fc_tally more)
{
    sum->messages += more.messages;
    sum->network_bytes += more.network_bytes;
}

fc_tally fc_plan_tally(const fc_plan *plan);

/* All that one of a call's ranks sends to another on one channel. */
typedef struct {
    fc_op send; /* of the mean size, between the call's own rank numbers */
    double messages;
    int at_once; /* the most messages that its sender's lanes send, or receive, while it is in use
                  */
} fc_connection;

/* An array of fc_connection, sender by sender. Eager messages and the others count as two
 * connections, since only the latter are striped. */
GArray *fc_plan_connections(const fc_plan *plan);
