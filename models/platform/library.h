/* The communication library of a platform, whose rules choose the algorithms.
 * docs/libraries.md has the format of the rules. */
#pragma once

#include "base/reader.h"

typedef enum { FC_NO_LIBRARY, FC_MPI, FC_NCCL } fc_library_kind;

typedef struct {
    fc_library_kind kind;
    /* The rules of the named library and, for the other kind, those of the usual one. */
    fc_value *mpi, *nccl;
    char *mpi_name, *nccl_name;
    fc_value *nccl_costs; /* the platform's own; may be NULL */
    double nccl_latency_factor;
    bool lacks_mpi_settings; /* under NCCL, where `libraries` gives MPI other nodes or links */
} fc_library;

#define FC_LIBRARY_FOLDER "platforms/libraries"
#define FC_NCCL_COST_KEYS                                                                          \
    "launch internal_latency network_latency channel_bandwidth internal_efficiency "               \
    "network_efficiency network_channel_bandwidth network_ll128"

/* Reads the keys `library` and `nccl` of a platform. */
void fc_library_read(fc_reader *reader, const fc_value *platform, fc_library *library);
void fc_library_clear(fc_library *library);

/* Lays over the platform what its `libraries` hold for its `library`, and returns that library, or
 * NULL. "mpi" and "nccl" stand for the platform's own of that kind; `own` is the one that its file
 * named. */
fc_value *fc_library_overlay(fc_reader *reader, fc_value **platform, const fc_value *own);

/* Whether an entry of `libraries` holds for the library of that name. */
bool fc_library_covers(const char *entry, const char *name);

/* Puts the rules of an Open MPI dynamic rules file before those of `*rules`. */
void fc_rules_file_apply(fc_reader *reader, const fc_value *file, fc_value **rules);

/* The id of a collective in such a file, or -1. Its rules look at the `size` "n", "total" or "0".
 */
int fc_rules_file_id(const char *collective, const char **size);
