/* The kinds of workload that one job can be: all but `jobs`, which is made of these. */
#pragma once

#include "models/workload/workload.h"

#define FC_JOB_KINDS(ROW)                                                                          \
    ROW(fc_workload_collective)                                                                    \
    ROW(fc_workload_calls)                                                                         \
    ROW(fc_workload_overlap)                                                                       \
    ROW(fc_workload_replay)                                                                        \
    ROW(fc_workload_training)                                                                      \
    ROW(fc_workload_script)                                                                        \
    ROW(fc_workload_md)

#define FC_DECLARE_KIND(row) extern const fc_workload_kind row;
#define FC_ADDRESS_OF_KIND(row) &(row),
FC_JOB_KINDS(FC_DECLARE_KIND)

/* These are as fc_workload_kinds, fc_workload_keys and fc_workload_read_kind. */
extern const fc_workload_kind *const fc_job_kinds[];
extern const fc_key_table fc_job_workload_keys;
const fc_workload_kind *fc_job_read_kind(fc_diagnostics *diagnostics, const fc_value *workload);

/* What the first row of a table of kinds fills in. */
typedef struct {
    int kind;
} fc_kind_choice;

/* For any list of kinds that ends with NULL. The caller frees the names. */
char *fc_kinds_names(const fc_workload_kind *const *kinds);
const fc_workload_kind *fc_kinds_read(fc_diagnostics *diagnostics, const fc_value *workload,
                                      const fc_workload_kind *const *kinds,
                                      const fc_key_table *keys);
