/* The constants by which one release of NCCL chooses. models/library/nccl has the formulas. */
#pragma once

#include "base/keys.h"

extern const fc_key_table fc_nccl_constant_keys;

/* Checks the `constants` and `costs` of a library's file of the family nccl. `platform` is the tree
 * of the platform that names it. */
void fc_nccl_check_release(fc_diagnostics *diagnostics, const fc_value *release,
                           const fc_value *platform);
