/* The settings that flags, variants and host programs lay over a scenario and its platform: a
 * mapping from dotted keys to values. */
#pragma once

#include "base/diagnostics.h"

#define FC_SETTABLE_KEYS                                                                           \
    "platform ranks node_count ranks_per_node placement workload link_model solver tolerance "     \
    "seed repeat method iterations"

/* Replaces `*settings`, which may be NULL, by a tree in which this setting comes last. */
void fc_settings_add(fc_value **settings, const char *key, const char *text);
void fc_settings_put(fc_value **settings, const char *key, const fc_value *value);

/* A key under "platform." or "workload.", where its first word belongs to one of those. The caller
 * frees it. */
char *fc_settings_full_key(fc_diagnostics *diagnostics, const fc_value *key);

/* The parts that settings belong to. The platform's `libraries` are a part of their own. */
enum { FC_OF_SCENARIO = 1, FC_OF_PLATFORM = 2, FC_OF_LIBRARIES = 4 };

/* Applies, of settings with full keys, those of some `parts` to the tree of a scenario or of a
 * platform. Shorter keys go first, so that `network.link` does not erase `network.link.latency`. */
void fc_settings_apply(fc_value **tree, const fc_value *settings, int parts);

/* The same for a platform, whose dependent keys then follow as models/platform/override.h says.
 * With FC_OF_LIBRARIES, so do those of its `libraries`. */
void fc_settings_override(fc_diagnostics *diagnostics, fc_value **platform,
                          const fc_value *settings, int parts);
