/* Seeded random scenarios that are large enough for the shortcuts, and small enough to simulate in
 * full. Each function returns a scenario's keys in YAML, which the caller frees. */
#pragma once

#include <glib.h>

typedef char *fc_random_run(GRand *random);

fc_random_run fc_random_transformer, fc_random_replicas, fc_random_busy_pipeline,
    fc_random_channels, fc_random_data_parallel, fc_random_long_call, fc_random_deep_tree,
    fc_random_crowded_call, fc_random_crowd, fc_random_loop, fc_random_md, fc_random_symmetric_call,
    fc_random_call_at_once;
