/* A correction is what the physical model still misses after a calibration: the ratio of measured
 * to simulated time, for one collective on one number of nodes and ranks, over the size. Every cost
 * of such a call is multiplied by it. docs/calibration.md has the method. */
#pragma once

#include "base/keys.h"
#include "models/collective/algorithm.h"

/* What was measured, or what a correction is wanted for. */
typedef struct {
    fc_collective_id collective;
    int nodes, ranks;
    int window;            /* of a stream; 0 for any */
    const char *library;   /* the release */
    const char *algorithm; /* of a measurement, NULL if the library chose it */
    const char *protocol;  /* of NCCL, whose measurements always name their algorithm; else NULL */
    bool device_buffers;
    bool overrides_library; /* the call names another algorithm than its library would choose */
} fc_corrected_call;

/* Of one item of `corrections`. */
extern const fc_key_table fc_correction_keys;

/* Reads a platform's list of `corrections`, which may be NULL. */
GArray *fc_corrections_read(fc_diagnostics *diagnostics, const fc_value *list);

/* What the measurements say about one call. */
typedef struct {
    double factor;      /* on its time: 1 if no measurement resembles it */
    int measured_nodes; /* of the nearest measurement of the same call; 0 if there is none */
} fc_correction;

bool fc_corrections_have(const GArray *corrections, fc_collective_id collective);

fc_correction fc_corrections_find(const GArray *corrections, fc_corrected_call call,
                                  uint64_t bytes);

/* The algorithm that the library seemed to run in the nearest measurement, or NULL if its rules
 * explained that one. */
const fc_algorithm *fc_corrections_algorithm(const GArray *corrections, fc_corrected_call call,
                                             uint64_t bytes);

/* The largest factor. Its inverse is the least. */
#define FC_MOST_CORRECTION 1000.0
