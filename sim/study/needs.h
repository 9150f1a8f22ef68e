/* What each key needs of a run in order to have an effect on it. */
#pragma once

#include "base/value.h"

typedef struct {
    /* Follows the key in a sentence, as in "has no effect, since ...". NULL when the key counts. */
    const char *text;
    /* The reason lies in the link model or the library, and so holds for any workload. */
    bool is_general;
} fc_reason;

/* Why a key of the platform, or one under "workload.", cannot have changed a run with these facts,
 * which are the value of its result's FC_FACTS_KEY. */
fc_reason fc_needs_check(const char *whole_key, const json_t *facts);

/* Why one scalar value of a key cannot have, where another value might. */
fc_reason fc_needs_check_value(const char *key, const fc_value *value, const json_t *facts);
