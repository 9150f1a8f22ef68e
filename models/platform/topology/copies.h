/* A network that is several copies of one topology: planes side by side, and sites far apart. */
#pragma once

#include "models/platform/topology/topology.h"

/* The keys of `network` that ask for copies. */
extern const fc_key_table fc_copies_keys;

/* Reads a `network`'s topology, with its planes and sites. NULL after an error. */
fc_topology *fc_topology_read_copies(fc_diagnostics *diagnostics, const fc_value *network,
                                     int nodes, int nics, const fc_link *nic_link);
