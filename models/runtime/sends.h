/* How a program's send uses the fabric: the link whose costs it pays, and the subflows that carry
 * it. A large message may be striped over NICs, and each stripe divided over connections. */
#pragma once

#include "models/platform/fabric.h"
#include "models/runtime/program.h"

/* Also for a receive, which pays the costs of the same link. */
static inline const fc_connection_profile *fc_send_profile(const fc_program *program,
                                                           const fc_fabric *fabric, const fc_op *op)
{
    int peer = MAX(op->peer, 0);
    const fc_connection_profiles *both =
        op->profile ? &program->profiles[op->profile - 1] : &fabric->mpi_profiles;
    return fc_fabric_is_local(fabric, op->rank, peer) ? &both->internal : &both->network;
}

/* The first of its subflows. */
static inline fc_subflow fc_send_subflow(const fc_program *program, const fc_fabric *fabric,
                                         const fc_op *send, const fc_connection_profile *profile)
{
    bool striped = profile->link == fabric->platform->link &&
                   !fc_profile_is_eager(profile, send->bytes) && program->nics == 1;
    return (fc_subflow){.from = send->rank,
                        .to = send->peer,
                        .channel = send->channel,
                        .nic = send->nic,
                        .stripes = striped ? fabric->platform->node.stripes : 1,
                        .relayed = send->flags & FC_OP_RELAYED};
}

/* The connections that each stripe is divided over. */
static inline int fc_send_connections(const fc_program *program, const fc_fabric *fabric,
                                      const fc_op *send, const fc_connection_profile *profile)
{
    int most = fabric->platform->connections;
    return most > 1 && !fc_fabric_is_local(fabric, send->rank, send->peer) &&
                   send->rank < program->ranks &&
                   (send->profile || !fc_profile_is_eager(profile, send->bytes))
               ? most
               : 1;
}

typedef void fc_subflow_visitor(void *context, const fc_route *route, double wire_bytes);

/* Routes each of a send's subflows into `route`, and visits it. False when one has no route. */
bool fc_send_visit_subflows(const fc_program *program, fc_fabric *fabric, const fc_op *send,
                            fc_route *route, fc_subflow_visitor *visit, void *context);
