/* What the tests of libraries' choices share. Nothing is simulated. */
#pragma once

#include "tests/support.h"

/* The description of a scenario's first point. */
json_t *fc_test_describe(const char *platform, const char *library, int ranks,
                         const char *workload);

/* Fails unless a key of a call's description has the wanted text. */
void fc_test_expect_choice(const char *platform, const char *library, const char *collective,
                           int ranks, double bytes, const char *key, const char *wanted);
