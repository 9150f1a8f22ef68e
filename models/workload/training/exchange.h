/* An exchange, such as `horovod`, is a preset that names a pattern and gives defaults for its keys.
 */
#pragma once

#include "models/workload/training/job/job.h"

/* The keys of all the patterns. Filling a job from it reads only those of executors, since the
 * others are read by their own pattern. */
extern const fc_key_table fc_pattern_keys;

/* Those of executors that a platform's profile may set too. */
extern const fc_key_table fc_stack_keys;

extern const fc_key_table fc_spark_keys, fc_exchange_keys;

/* A job's keys, laid over those of the exchange that they name. NULL after an error. */
fc_value *fc_exchange_apply(fc_diagnostics *diagnostics, const fc_value *keys);

/* Sets the job's `exchange`, `pattern` and `overlap`, once its model is read. Warns of keys that
 * belong to other patterns. */
void fc_exchange_read(fc_diagnostics *diagnostics, fc_training *job);
