/* A folder that keeps the worker's reply to each run. docs/studies.md has the format. Any number of
 * processes may share one. */
#pragma once

#include "base/diagnostics.h"

typedef struct fc_store fc_store;

/* Makes the folder if it is not there. */
fc_store *fc_store_open(const char *folder, GError **error);
void fc_store_close(fc_store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_store, fc_store_close)

/* The key of a run, which the caller frees. NULL after an error. */
char *fc_store_key(fc_store *store, const fc_value *platform, const fc_value *scenario,
                   GError **error);

/* NULL when it is not there. A damaged one draws a warning, and counts as not there. */
json_t *fc_store_get(fc_diagnostics *diagnostics, const fc_store *store, const char *key);

/* Writes it whole or not at all. */
bool fc_store_put(const fc_store *store, const char *key, const json_t *reply, GError **error);
