/* Gathers the curves of logs, directories of logs and manifests. docs/validation.md has the
 * formats. */
#pragma once

#include "base/keys.h"
#include "validate/readers/curve.h"

#define FC_MEASURED_FOLDER "validate/measured"

/* A manifest is a YAML file that lists logs with their metadata. */
extern const fc_key_table fc_manifest_keys;

typedef struct {
    GPtrArray *curves;
    GPtrArray *failures; /* curves without samples, of the runs that failed before they had any */
    GPtrArray *unread;   /* files without a table, until all the logs are known */
    bool has_folder;     /* one of the operands was a directory */
    GHashTable *debug_files; /* NCCL's, as fc_nccl_debug by the process that wrote each */
    fc_value *platform;      /* from the first manifest that names one; may be NULL */
} fc_logs;

void fc_logs_clear(fc_logs *logs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_logs, fc_logs_clear)

/* Adds a log, a directory of logs, or a manifest by its path or its name in the catalogue.
 * `metadata` comes from flags, and overrides that of a manifest. It may be NULL. */
void fc_logs_add(fc_diagnostics *diagnostics, fc_logs *logs, const fc_value *name,
                 const fc_value *metadata);

/* Call it after the last log, with the same `metadata`, which may then correct the logs. It gives
 * each run of nccl-tests the debug file of its rank 0. */
void fc_logs_finish(fc_diagnostics *diagnostics, const fc_logs *logs, const fc_value *metadata);

/* The runs that failed, with or without samples. Unref the array. */
GPtrArray *fc_logs_failed_runs(const fc_logs *logs);

/* Warns of those runs, and fails if no run has any times. */
void fc_logs_warn_of_failures(fc_diagnostics *diagnostics, const fc_logs *logs);
