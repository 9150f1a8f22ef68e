/* A series is a key's list of values, each of which becomes a point of a study. It is written as
 * one value, as "a,b", as a list, or as a range that doubles: "8..64" is 8, 16, 32 and 64. */
#pragma once

#include "base/diagnostics.h"

/* Returns a list of scalars, or NULL when `value` is NULL or wrong. `parse` reads the ends of a
 * range; without it, ".." is ordinary text. */
fc_value *fc_series_read(fc_diagnostics *diagnostics, const fc_value *value, fc_parser *parse);

/* Replaces each tree of `points` by one copy for each of `values`, with that value under `key`.
 * Does nothing when `values` is NULL. */
void fc_points_multiply(fc_diagnostics *diagnostics, GPtrArray *points, const char *key,
                        const fc_value *values);
