/* The keys of a scenario. */
#pragma once

#include "base/keys.h"

/* All of them. The schema and docs/keys.md start from this table. */
extern const fc_key_table fc_scenario_keys;

/* Those that a setting can change, and that so can differ between the cases of a scenario. */
extern const fc_key_table fc_settable_keys;

/* Those of `target`. */
extern const fc_key_table fc_target_keys;
