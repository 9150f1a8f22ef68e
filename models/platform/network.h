/* Reads a platform's `network`: its link, transport, topology and routing. */
#pragma once

#include "models/platform/platform.h"

extern const fc_key_table fc_network_keys;

/* Sets the platform's link, topology, routing and number of nodes. Returns fc_is_ok(). */
bool fc_platform_read_network(fc_diagnostics *diagnostics, const fc_value *map,
                              fc_node_counts counts, fc_platform *platform);
