/* Finds which shard of a study this copy of the command runs. */
#pragma once

#include "sim/study/sweep.h"

/* Reads --shard, which is "I/N" or "auto", into the options. */
void fc_shard_read(fc_diagnostics *diagnostics, const fc_value *flag, fc_sweep_options *options);
