/* A program's tables of profiles and corrections, whose entries its operations name by number. They
 * may grow during the run. */
#pragma once

#include "base/diagnostics.h"
#include "models/runtime/program.h"

/* Starts as zeros. The functions point the program's `profiles` and `corrections` into it. */
typedef struct {
    GArray *profiles;
    double *corrections;
    int last_correction;
} fc_cost_tables;

/* Before the run: says that profiles may be added during it. */
void fc_cost_tables_expect_profiles(fc_cost_tables *tables, fc_program *program);

/* These add an entry unless it is there, and return its number for an fc_op. */
uint8_t fc_cost_tables_number_profile(fc_diagnostics *diagnostics, fc_cost_tables *tables,
                                      fc_program *program, const fc_connection_profiles *profile);
uint8_t fc_cost_tables_number_correction(fc_cost_tables *tables, fc_program *program,
                                         double factor);

void fc_cost_tables_clear(fc_cost_tables *tables);
