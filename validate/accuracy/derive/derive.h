/* fabricast-derive turns what the measured machines showed into the files of platforms/typical and
 * platforms/ranges. */
#pragma once

#include "base/diagnostics.h"
#include "sim/study/spread.h"

/* The machine of a file: its name up to the first hyphen or dot, so that `cirrus-mpt.csv` and
 * `cirrus-intelmpi.csv` count as one. The text is interned. */
const char *fc_machine_of(const char *path);

/* Prints the typical costs of the platforms, which were fitted with `typical: none`. */
void fc_derive_costs(fc_diagnostics *diagnostics, char **paths);

/* These two take the CSV files of `fabricast validate`. The first prints the weights of the ranges.
 */
void fc_derive_ranges(fc_diagnostics *diagnostics, char **paths);

/* Prints for each file its number of predicted points, the percentage of them that lie inside the
 * ranges that the other machines give, and the median factor between the ends of those ranges. */
void fc_derive_coverage(fc_diagnostics *diagnostics, char **paths);

/* Prints for each file how its logs are judged by the ranges that the other machines give: as they
 * are, and with their large sizes made slower. validate/accuracy/verdict-summary names the columns.
 */
void fc_derive_verdicts(fc_diagnostics *diagnostics, char **paths);

/* The points of those files that ranges are fitted on. */
GArray *fc_read_range_points(fc_diagnostics *diagnostics, char **paths);

/* The weights for those circumstances, from the points of every machine but one. */
fc_spread fc_spread_without(const GArray *points, const fc_circumstances *circumstances,
                            const char *machine);

/* An array with an object for each row. NULL after an error. */
json_t *fc_read_csv_rows(fc_diagnostics *diagnostics, const char *path);

/* Appends the part of that file that is NCCL's to its two sections. */
void fc_derive_nccl_costs(fc_diagnostics *diagnostics, char **paths, GString *costs,
                          GString *spreads);
