/* What the engine offers to a running program that condenses its collective calls.
 *
 * A condensed call sends no messages. It replays the times of a rehearsal: a simulation of the same
 * call alone on the platform. docs/shortcuts.md says when that is done. */
#pragma once

#include "models/runtime/program.h"

/* The ranks of the running program on which a call is rehearsed. */
typedef struct {
    fc_placement placement;
    const int *ranks;     /* the running program's number for each of them */
    int first_channel;    /* what the running program adds to the call's channel numbers */
    bool takes_shortcuts; /* whether the rehearsal itself may fold and skip */
    uint64_t draw;        /* seeds the rehearsal's noise */
} fc_rehearsal_group;

/* What a rehearsal measures besides the times. */
typedef struct {
    fc_causes causes; /* of its critical path; zero unless the run is to be explained */
    fc_nic_time nic_time;
    double cpu_s; /* the CPU time that noise could have interrupted */
} fc_rehearsal_notes;

typedef struct fc_simulator {
    struct fc_fabric *fabric;
    bool shares_links; /* false when messages only take turns at a NIC, as in LogGP */
    /* Simulates `call` alone on the platform, and writes to `ends` when each rank finished. */
    fc_rehearsal_notes (*rehearse)(const struct fc_simulator *self, fc_program *call,
                                   const fc_rehearsal_group *group, fc_ticks *ends);
} fc_simulator;
