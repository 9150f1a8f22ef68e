/* Says whether a log is what its platform should give. */
#pragma once

#include "validate/diagnose/inquiry.h"

/* The keys that a verdict adds to the curve of a log that is open; docs/validation.md lists them.
 */
json_t *fc_verdict(const fc_inquiry *inquiry, const fc_judged *log);
