/* Chooses the kind of topology that a platform names. */
#pragma once

#include "models/platform/topology/topology.h"

extern const fc_key_table fc_topology_keys;

/* Reads a kind's name or a mapping, or NULL for one switch, and calls fc_topology_build. */
fc_topology *fc_topology_read(fc_diagnostics *diagnostics, const fc_value *value, int nodes,
                              int nics, const fc_link *nic_link);
