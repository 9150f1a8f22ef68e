/* The routes of a fabric as SimGrid needs them: one list of links for each message.
 *
 * A message that is striped over NICs or sprayed over paths gets the links of all its parts. Each
 * link is listed once for every unit of the message that crosses it, which is how SimGrid weighs a
 * flow. A CPU that copies the message's bytes can be one more link, so that a rank's sends and
 * receives share it. */
#pragma once

#include "models/runtime/sends.h"
#include "sim/study/allocation.h"

typedef struct {
    fc_program program; /* stands for the ranks of an MPI program in the functions of sends.h */
    fc_fabric *fabric;
    int link_count; /* the fabric's links, and then the CPUs */
    int units;      /* in the whole message of `route` */
    fc_route route; /* the last that was found */
    fc_route part;
} fc_routes;

void fc_routes_init(fc_routes *routes, const fc_allocation *allocation);
void fc_routes_clear(fc_routes *routes);

/* Sets `route` and `units` to those of a send. False if the network is partitioned. */
bool fc_routes_find(fc_routes *routes, const fc_op *send, bool with_cpus, GError **error);

/* The rate on the wire that the message of `route` would get if it were alone. INFINITY if it has
 * no links. */
double fc_routes_bottleneck_Bps(const fc_routes *routes);

/* In bytes a second on the wire; 0 for a link that has failed. */
double fc_routes_capacity_Bps(const fc_routes *routes, int link);
