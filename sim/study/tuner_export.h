/* Writes the fastest of NCCL's choices in a study as a file for NCCL's example tuner plugin. */
#pragma once

#include "sim/study/study.h"

/* Fails, before anything runs, unless the study varies only what such a file can tell apart. */
void fc_tuner_check(fc_diagnostics *diagnostics, const fc_study *study);

/* The file, from a study that has finished. */
GString *fc_tuner_export(const fc_study *study);
