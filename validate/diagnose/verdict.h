/* Says whether a log is what its platform should give. */
#pragma once

#include "validate/diagnose/causes.h"

/* For the finished trials of one curve, from `first` to before `end`: "verdict" and its "text", and
 * where they apply "sizes", "factor", "ceiling" and "causes". */
json_t *fc_verdict(const fc_inquiry *inquiry, const fc_trials *trials, guint first, guint end);
