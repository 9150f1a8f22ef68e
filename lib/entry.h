/* What the public functions share. Only those that fabricast.h declares are exported. */
#pragma once

#pragma GCC visibility push(default)
#include "lib/fabricast.h"
#pragma GCC visibility pop

#include <locale.h>

#include "base/diagnostics.h"

/* Each public function that can fail declares one of these with g_auto. Until it goes out of scope
 * the thread is in the C locale, where numbers have a decimal point. Then any error in its
 * diagnostics is handed to the host program. */
typedef struct {
    fc_diagnostics diagnostics;
    fc_error **error;
    locale_t host_locale;
} fc_api_entry;

fc_api_entry fc_api_entry_begin(fc_error **error);
void fc_api_entry_end(fc_api_entry *entry);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_api_entry, fc_api_entry_end)

/* Fails when the host program has passed NULL. Returns whether there is no error so far. */
bool fc_api_entry_requires(fc_api_entry *entry, const void *argument, const char *name);

/* Takes the warnings out of `diagnostics`, and keeps a reference to `rows`. */
fc_results *fc_results_new(fc_diagnostics *diagnostics, json_t *rows);
