/* Finds the networks for which a log would be normal, where the user has not said which it ran on.
 */
#pragma once

#include "validate/diagnose/inquiry.h"

typedef struct {
    json_t *fitting; /* their names, such as "4 x hdr", from the slowest link on; perhaps none */
    fc_label slower, faster; /* the nearest that do not fit; empty where there is none */
} fc_networks;

/* The caller unrefs the names. */
fc_networks fc_networks_that_fit(const fc_inquiry *inquiry, const fc_judged *log);
