/* What the public functions share. Only those that fabricast.h declares are exported. */
#pragma once

#pragma GCC visibility push(default)
#include "lib/fabricast.h"
#pragma GCC visibility pop

#include <locale.h>

#include "base/diagnostics.h"

/* One call from the host program. It runs in the C locale, in which numbers have a decimal point,
 * and when it goes out of scope its reader's error becomes the host's. */
typedef struct {
    fc_diagnostics diagnostics;
    fc_error **error;
    locale_t host_locale;
} fc_host_call;

fc_host_call fc_host_call_begin(fc_error **error);
void fc_host_call_end(fc_host_call *call);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_host_call, fc_host_call_end)

/* Fails when the host has passed NULL. */
bool fc_host_call_requires(fc_host_call *call, const void *argument, const char *name);

/* Takes the reader's warnings. */
fc_results *fc_results_new(fc_diagnostics *diagnostics, json_t *rows);
