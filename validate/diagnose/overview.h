/* Sums up a set of logs by kind of run, and says what comparing them with one another shows. */
#pragma once

#include "validate/diagnose/machine.h"

/* Adds "kinds", "failures", "suspects", "suspect_parts" and "groups" to validate's document, and to
 * its curves how each compares with its peers. `curves` has the fc_curve of each of the document's.
 */
void fc_overview_add(const fc_logs *logs, const fc_machine *machine, const GPtrArray *curves,
                     json_t *document);
