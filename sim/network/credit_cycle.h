/* The error of a lossless fabric that has deadlocked. */
#pragma once

#include "sim/network/network.h"

/* Ends the run. Each of `links`, an array of int, waits for the next, and the last for the first.
 */
void fc_fail_with_credit_cycle(const fc_network_setup *setup, const GArray *links);
