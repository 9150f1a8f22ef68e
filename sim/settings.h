/* The settings that flags, variants and host programs lay over a scenario and its platform: a
 * mapping from dotted keys to values. */
#pragma once

#include "base/reader.h"

#define FC_SETTABLE_KEYS                                                                           \
    "platform ranks node_count ranks_per_node placement workload link_model solver tolerance "     \
    "seed repeat method iterations"

/* Replaces `*settings`, which may be NULL, by a tree in which this setting comes last. */
void fc_settings_add(fc_value **settings, const char *key, const char *text);
void fc_settings_put(fc_value **settings, const char *key, const fc_value *value);

/* A key under "platform." or "workload.", where its first word belongs to one of those. The caller
 * frees it. */
char *fc_settings_full_key(fc_reader *reader, const fc_value *key);

/* Applies, of settings with full keys, those of the platform or else the others. Shorter keys go
 * first, so that `network.link` does not erase `network.link.latency`. */
void fc_settings_apply(fc_value **tree, const fc_value *settings, bool of_platform);
