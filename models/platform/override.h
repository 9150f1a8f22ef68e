/* Lays keys over a platform in such a way that they have their effect.
 *
 * Some of a platform's keys depend on others. Its measured costs include those of the wires and the
 * device on which they were measured, and the link inside its nodes comes with its device. When a
 * setting or a file that `extends` the platform changes the hardware, these keys follow it. */
#pragma once

#include "base/diagnostics.h"

/* `*after` is what laying the keys `given` over the platform `before` has made of it. Replaces it
 * by a tree in which the dependent keys have followed. */
void fc_override_follow(fc_diagnostics *diagnostics, const fc_value *before, const fc_value *given,
                        fc_value **after);

/* The same for each entry of the platform's `libraries`, over which the keys count as well. */
void fc_override_libraries(fc_diagnostics *diagnostics, const fc_value *before,
                           const fc_value *given, fc_value **after);

/* Lays an entry of `libraries` over a platform. `buffers` are those that the run asks for, or NULL.
 */
void fc_override_with_entry(fc_diagnostics *diagnostics, const fc_value *entry,
                            const fc_value *buffers, fc_value **platform);
