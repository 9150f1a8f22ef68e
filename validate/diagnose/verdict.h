/* Says whether a log is what its platform should give. */
#pragma once

#include "validate/diagnose/inquiry.h"

/* The keys that a verdict adds to a curve; docs/validation.md lists them. */
json_t *fc_verdict(const fc_inquiry *inquiry, const fc_judged *log);
