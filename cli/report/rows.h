/* Queries and edits on an array of objects, such as a document's results. */
#pragma once

#include <stdbool.h>

#include "base/json.h"

bool fc_rows_differ(const json_t *rows, const char *key);
double fc_rows_largest(const json_t *rows, const char *key);
bool fc_rows_any_true(const json_t *rows, const char *key);

/* A new array of the same rows, in which ties keep their order. `compare` gets two `json_t **`. */
json_t *fc_rows_sorted(const json_t *rows, GCompareFunc compare);

/* Takes the space-separated `keys` out of every row. */
void fc_rows_drop(const json_t *rows, const char *keys);
