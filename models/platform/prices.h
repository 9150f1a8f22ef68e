/* What a platform costs: its `prices` times the parts of its topology. */
#pragma once

#include "models/platform/topology/topology.h"

#define FC_PRICE_FOLDER "platforms/prices"

extern const fc_key_table fc_price_keys;

/* The keys "cost", "currency", "example_prices" and "bill"; NULL without prices. */
json_t *fc_prices_read(fc_diagnostics *diagnostics, const fc_value *prices,
                       const fc_topology *topology, int domain_size);
