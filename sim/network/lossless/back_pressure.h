/* The solver of a lossless fabric. Its flows' owners must be their messages, and their divided
 * routes must have legs. It sets each message's `queued`. */
#pragma once

#include "sim/network/network.h"

/* `network` must last as long as the solver. */
fc_solver *fc_back_pressure_solver_new(const fc_solver_setup *setup,
                                       const fc_network_setup *network);
