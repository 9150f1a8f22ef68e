/* A setting gives one key of a scenario or its platform a value from outside its file: by a flag, a
 * variant, `vary` or the C library. Settings are kept as a mapping from dotted keys to values. */
#pragma once

#include "base/diagnostics.h"

/* These replace `*settings`, which may be NULL, by a copy that ends with the new setting. */
void fc_settings_add(fc_value **settings, const char *key, const char *text);
void fc_settings_put(fc_value **settings, const char *key, const fc_value *value);

/* Adds the prefix that users may leave out: "size" gives "workload.size", and "network.link" gives
 * "platform.network.link". Fails for a key that belongs nowhere. The caller frees the result. */
char *fc_settings_full_key(fc_diagnostics *diagnostics, const fc_value *key);

/* What a setting applies to. Those under "platform.libraries" do not count as FC_OF_PLATFORM. */
enum { FC_OF_SCENARIO = 1, FC_OF_PLATFORM = 2, FC_OF_LIBRARIES = 4 };

/* Applies the settings of some `parts` to the tree of a scenario or of a platform. They must have
 * full keys. Shorter keys go first, so that `network.link` does not erase `network.link.latency`.
 */
void fc_settings_apply(fc_value **tree, const fc_value *settings, int parts);

/* The same for a platform. Keys that depend on those that were set are then adjusted, as
 * models/platform/override.h describes. With FC_OF_LIBRARIES, so are those under `libraries`. */
void fc_settings_override(fc_diagnostics *diagnostics, fc_value **platform,
                          const fc_value *settings, int parts);
