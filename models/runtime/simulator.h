/* What the simulator offers to a running program that condenses its calls. */
#pragma once

#include "models/runtime/program.h"

/* A group of the running program's ranks, on which a call is rehearsed. */
typedef struct {
    fc_placement placement;
    const int *ranks;     /* the running program's number for each */
    int first_channel;    /* which the running program adds to the call's channels */
    bool takes_shortcuts; /* folding and skipping */
    uint64_t draw;        /* rehearsals that differ in it meet different noise */
} fc_rehearsal_group;

typedef struct {
    fc_causes causes; /* of the critical path; only in a run that is to be explained */
    fc_nic_time nic_time;
    double cpu_s; /* that noise could have interrupted */
} fc_rehearsal_notes;

typedef struct fc_simulator {
    struct fc_fabric *fabric;
    bool shares_links; /* false when messages take turns at a NIC instead */
    /* Runs a call with the platform to itself, and writes when each of its ranks finished. */
    fc_rehearsal_notes (*rehearse)(const struct fc_simulator *self, fc_program *call,
                                   const fc_rehearsal_group *group, fc_ticks *ends);
} fc_simulator;
