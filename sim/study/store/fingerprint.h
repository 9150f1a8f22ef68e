/* A digest of all that determines a run: its platform and scenario, the files that they name, the
 * catalogue's presets and the simulator itself. */
#pragma once

#include "base/diagnostics.h"

/* Remembers the files that it has read. */
typedef struct fc_fingerprinter fc_fingerprinter;

fc_fingerprinter *fc_fingerprinter_new(void);
void fc_fingerprinter_free(fc_fingerprinter *self);

/* In hexadecimal. The caller frees it. NULL after an error. */
char *fc_fingerprint(fc_fingerprinter *self, const fc_value *platform, const fc_value *scenario,
                     GError **error);

/* Fails when one of the files has been written to since it was read. */
bool fc_fingerprints_hold(const fc_fingerprinter *self, GError **error);
