/* How a program's send uses the fabric. */
#include "models/runtime/sends.h"

bool fc_send_visit_subflows(const fc_program *program, fc_fabric *fabric, const fc_op *send,
                            fc_route *route, fc_subflow_visitor *visit, void *context)
{
    const fc_connection_profile *profile = fc_send_profile(program, fabric, send);
    fc_subflow subflow = fc_send_subflow(program, fabric, send, profile);
    int connections = fc_send_connections(program, fabric, send, profile);
    double wire_bytes = fc_send_wire_correction(program, fabric, send) *
                        fc_profile_wire_bytes(profile, send->bytes) /
                        (subflow.stripes * connections);
    for (; subflow.stripe < subflow.stripes; subflow.stripe++)
        for (subflow.connection = 0; subflow.connection < connections; subflow.connection++) {
            if (!fc_fabric_route(fabric, &subflow, send->bytes, route, NULL))
                return false;
            visit(context, route, wire_bytes);
        }
    return true;
}
