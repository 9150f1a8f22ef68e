/* The communication library of a platform, whose rules choose the algorithms.
 * docs/libraries.md has the format of the rules. */
#pragma once

#include "models/platform/nccl_hardware.h"

typedef enum { FC_NO_LIBRARY, FC_MPI, FC_NCCL } fc_library_kind;

/* What NCCL knows of a platform's links when it tunes a call. The rates are those of payload. */
typedef struct {
    double nic_Bps, internal_Bps;
    bool has_nvlink;
} fc_nccl_links;

/* Makes NCCL choose each call's algorithm and protocol as it would on other links, so that a
 * comparison can tell the effect of a link from that of NCCL's choice. */
typedef struct {
    fc_nccl_links links; /* all zero when nothing is held */
    bool includes_channels;
} fc_nccl_hold;

/* The key of a platform's `nccl` that has the fields of fc_nccl_hold. Only comparisons give it. */
#define FC_NCCL_HOLD_KEY "held_choice"

typedef struct {
    fc_library_kind kind;
    /* The rules of the named library and, for the other kind, those of the usual one. */
    fc_value *mpi, *nccl;
    char *mpi_name, *nccl_name;
    fc_value *nccl_costs; /* the platform's own; may be NULL */
    fc_nccl_hardware nccl_hardware;
    double nccl_latency_factor;
    fc_nccl_hold nccl_hold;
    bool lacks_mpi_settings; /* under NCCL, where `libraries` gives MPI other nodes or links */
} fc_library;

#define FC_LIBRARY_FOLDER "platforms/libraries"
#define FC_NCCL_COST_KEYS                                                                          \
    "launch internal_latency network_latency channel_bandwidth internal_efficiency "               \
    "network_efficiency network_channel_bandwidth network_ll128"

/* Reads the keys `library` and `nccl` of a platform. */
void fc_library_read(fc_diagnostics *diagnostics, const fc_value *platform, fc_library *library);
void fc_library_clear(fc_library *library);

/* The library that a platform's keys ask for, or NULL. "mpi" and "nccl" stand for the platform's
 * own of that kind; `own` is the one that its file named. */
fc_value *fc_library_settle(const fc_value *platform, const fc_value *own);

/* Lays over the platform what its `libraries` hold for a library. `buffers` are those that the run
 * asks for, or NULL. */
void fc_library_overlay(fc_diagnostics *diagnostics, fc_value **platform, const fc_value *library,
                        const fc_value *buffers);

/* Whether an entry of `libraries` holds for the library of that name. */
bool fc_library_covers(const char *entry, const char *name);

/* The same for the value of a platform's `library`, which may be NULL. */
bool fc_library_applies(const char *entry, const fc_value *library);

/* Puts the rules of an Open MPI dynamic rules file before those of `*rules`. */
void fc_rules_file_apply(fc_diagnostics *diagnostics, const fc_value *file, fc_value **rules);

/* The id of a collective in such a file, or -1. Its rules look at the `size` "n", "total" or "0".
 */
int fc_rules_file_id(const char *collective, const char **size);
