/* Says why a key cannot have changed a run, given the facts about that run (sim/run/facts.h). */
#pragma once

#include "base/value.h"

typedef struct {
    /* The rest of a sentence that starts with the key, such as "has no effect, since ...". NULL
     * when the key may have had an effect. */
    const char *text;
    /* The reason lies in the link model or the library, and so holds for any workload. */
    bool is_general;
} fc_reason;

/* `whole_key` is a key of the platform, or one under "workload.". `facts` is the value of
 * FC_FACTS_KEY in the run's result. */
fc_reason fc_needs_check(const char *whole_key, const json_t *facts);

/* The same for one scalar value of a key, where another value might have had an effect. */
fc_reason fc_needs_check_value(const char *key, const fc_value *value, const json_t *facts);
