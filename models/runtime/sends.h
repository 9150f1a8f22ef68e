/* How a program's send uses the fabric: the profile whose costs it pays, and the subflows that
 * carry it. A large message may be striped over NICs, and each stripe divided over connections. */
#pragma once

#include "models/platform/fabric.h"
#include "models/runtime/program.h"

static inline bool fc_send_crosses_network(const fc_fabric *fabric, const fc_op *send)
{
    return fc_fabric_distance(fabric, send->rank, send->peer) == FC_ACROSS_NETWORK;
}

/* Also for a receive. One from any source is priced as if it came from rank 0. */
static inline const fc_connection_profile *fc_send_profile(const fc_program *program,
                                                           const fc_fabric *fabric, const fc_op *op)
{
    const fc_connection_profiles *both =
        op->profile ? &program->profiles[op->profile - 1] : &fabric->mpi_profiles;
    return fc_fabric_distance(fabric, op->rank, MAX(op->peer, 0)) == FC_ACROSS_NETWORK
               ? &both->network
               : &both->internal;
}

/* The first of the send's subflows. */
static inline fc_subflow fc_send_subflow(const fc_program *program, const fc_fabric *fabric,
                                         const fc_op *send, const fc_connection_profile *profile)
{
    bool picks_nic = program->nics > 1 && (!program->picks_nics || program->picks_nics[send->rank]);
    bool striped = profile->link == fabric->platform->link &&
                   !fc_profile_is_eager(profile, send->bytes) && !picks_nic;
    return (fc_subflow){.from = send->rank,
                        .to = send->peer,
                        .channel = send->channel,
                        .nic = send->nic,
                        .stripes =
                            striped ? fabric->platform->node.stripes : MAX(profile->stripes, 1),
                        .relayed = (send->flags & FC_OP_RELAYED) != 0,
                        .cached = fc_node_keeps_cached(&fabric->platform->node, send->bytes) &&
                                  !(send->flags & FC_OP_UNCACHED)};
}

/* How many connections each stripe is divided over. */
static inline int fc_send_connections(const fc_program *program, const fc_fabric *fabric,
                                      const fc_op *send, const fc_connection_profile *profile)
{
    int most = fabric->platform->connections;
    return most > 1 && fc_send_crosses_network(fabric, send) && send->rank < program->ranks &&
                   (send->profile || !fc_profile_is_eager(profile, send->bytes))
               ? most
               : 1;
}

/* The factor on the bytes that a send puts on its links. A correction can make software faster than
 * the model has it, but not the network's wire. A folded send carries its twins' bytes too. */
static inline double fc_send_wire_correction(const fc_program *program, const fc_fabric *fabric,
                                             const fc_op *send)
{
    double factor = fc_corrected(program, send, 1);
    return (factor < 1 && fc_send_crosses_network(fabric, send) ? 1 : factor) *
           MAX(program->twins, 1);
}

/* The share of its link's latency that a send pays. That latency is from NIC to NIC, and a switch
 * that reduces lies half way. A program's own profile already allows for this. */
static inline double fc_send_latency_share(const fc_program *program, const fc_op *send)
{
    return !send->profile && MAX(send->rank, send->peer) >= program->ranks ? 0.5 : 1;
}

/* Notes in the fabric's usage that the send has paid the costs of `profile`. */
static inline void fc_send_note_use(fc_fabric *fabric, const fc_op *send,
                                    const fc_connection_profile *profile)
{
    fabric->uses |= fc_uses_of_message(profile->driver, !fc_send_crosses_network(fabric, send),
                                       fc_op_is_eager(send, profile));
}

/* Counts a message in (1) or out (-1) with a router whose routes depend on the traffic. */
static inline void fc_send_count_demand(const fc_program *program, fc_fabric *fabric,
                                        const fc_op *send, const fc_connection_profile *profile,
                                        int change)
{
    if (fabric->units == 1 || !fc_router_follows_demand(fabric->router) ||
        MAX(send->rank, send->peer) >= program->ranks || !fc_send_crosses_network(fabric, send))
        return;
    fc_subflow subflow = fc_send_subflow(program, fabric, send, profile);
    for (fc_ports ports; subflow.stripe < subflow.stripes; subflow.stripe++)
        if (fc_fabric_ports(fabric, &subflow, &ports, NULL))
            fc_router_count_demand(fabric->router, ports.from, ports.to, change);
}

typedef void fc_subflow_visitor(void *context, const fc_route *route, double wire_bytes);

/* Routes each of a send's subflows into `route`, and visits it. False when one has no route. */
bool fc_send_visit_subflows(const fc_program *program, fc_fabric *fabric, const fc_op *send,
                            fc_route *route, fc_subflow_visitor *visit, void *context);
