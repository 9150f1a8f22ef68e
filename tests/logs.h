/* What the tests of logs share. */
#pragma once

#include "tests/support.h"

/* Each curve of a file as "collective ranks/nodes method library points bytes:us", of its last
 * sample, and then the warnings and the error; one a line. The caller frees it. */
char *fc_test_read_log(const char *path);

/* Writes, as CSV, the results of `fabricast run ARGUMENTS` with log-normal noise of that deviation.
 * Where there is noise, every 29th time is also three times too long. */
void fc_test_measure(const char *path, double noise, guint32 seed, const char *arguments);
