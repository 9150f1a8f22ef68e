/* Updates the keys of a platform that depend on those that the user overrides.
 *
 * Measured costs include those of the wires and the device on which they were measured, and the
 * link inside a node comes with its device. When a setting, or a file that `extends` the platform,
 * changes the hardware, these dependent keys follow. Otherwise `--set network.link=ndr` on a
 * calibrated platform would either have no effect or lose the calibration. */
#pragma once

#include "base/diagnostics.h"

/* `*after` is the result of merging the overrides `given` into the platform `before`. Replaces it
 * by a tree in which the dependent keys have followed. */
void fc_override_follow(fc_diagnostics *diagnostics, const fc_value *before, const fc_value *given,
                        fc_value **after);

/* The same for each entry of the platform's `libraries`, to which the overrides apply as well. */
void fc_override_libraries(fc_diagnostics *diagnostics, const fc_value *before,
                           const fc_value *given, fc_value **after);

/* Merges an entry of `libraries` into a platform. `buffers` is the run's choice, or NULL. */
void fc_override_with_entry(fc_diagnostics *diagnostics, const fc_value *entry,
                            const fc_value *buffers, fc_value **platform);
