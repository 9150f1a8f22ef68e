/* The short form of a large study: only the throughput, with a column for each number of ranks. */
#pragma once

#include "cli/report/report.h"

/* Adds a table with one line for the rows that agree in all `subjects`, an array of fc_column, but
 * for their ranks and nodes. Its cells are the rows' values of `key`. Returns false, and adds
 * nothing, if the rows do not form such a table. */
bool fc_matrix_add(fc_report *report, const json_t *rows, const GArray *subjects, const char *key);
