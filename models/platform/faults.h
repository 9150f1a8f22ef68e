/* What is wrong with a machine: failed and degraded cables and switches, slow ranks and noise. */
#pragma once

#include "models/platform/topology/topology.h"

typedef struct {
    int rank;
    double slowdown; /* multiplies all its CPU time */
    double delay_s;  /* before it starts */
} fc_slow_rank;

/* The part that one fault affects. A rank, node or switch that does not apply is -1. */
typedef struct {
    fc_slow_rank slow;
    int node; /* at one end of its cables */
    int whole_switch;
    bool has_failed;
} fc_faulty_part;

typedef struct {
    double compute;    /* the relative standard deviation of CPU times */
    double latency;    /* the mean extra latency, as a share of the latency */
    double interval_s; /* the mean CPU time between interruptions; 0 for none */
    double interruption_s;
} fc_noise;

extern const fc_key_table fc_fault_keys, fc_noise_keys;

/* Applies the list of faults to the topology. Appends an fc_faulty_part for each fault to `faults`,
 * and an fc_slow_rank for each fault of a rank to `slow_ranks`. */
void fc_faults_read(fc_diagnostics *diagnostics, const fc_value *list, fc_topology *topology,
                    int most_ranks, GArray *faults, GArray *slow_ranks);

fc_noise fc_noise_read(fc_diagnostics *diagnostics, const fc_value *map);

static inline bool fc_noise_is_on(const fc_noise *noise)
{
    return noise->compute > 0 || noise->latency > 0 || noise->interval_s > 0;
}
