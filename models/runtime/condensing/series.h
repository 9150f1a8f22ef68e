/* The state of a condenser. A series is the calls that one communicator makes at one site with one
 * plan, on one stream. They all use the same links, and can share their rehearsals. */
#pragma once

#include "models/runtime/collective/state.h"
#include "models/runtime/condensing/condenser.h"
#include "models/runtime/condensing/footprint.h"

typedef struct {
    /* These four identify it. */
    fc_condensed_site *site;
    fc_prepared_call *call;
    const fc_communicator *communicator;
    int stream;

    uint64_t key; /* the same in every attempt */
    fc_rehearsal_group group;
    fc_op *sends; /* one for each of the call's connections; kept only for an observer */
    fc_footprint footprint;
    fc_rehearsals *rehearsals; /* NULL when its calls cannot be condensed */
    uint64_t calls, condensed_calls;
    GArray *disturbed; /* the numbers of the calls that met other traffic; NULL for none */
} fc_call_series;

struct fc_condenser {
    fc_condenser_hooks hooks;
    fc_doubt_listener doubts;
    fc_traffic_listener listener;
    fc_condenser_client client;
    fc_calls *calls;
    const fc_simulator *simulator;
    fc_claims *claims;
    GPtrArray *series;      /* in the order of their first calls */
    GHashTable *series_set; /* the same, for looking them up */
    bool has_estimates;     /* some call's exits were not rehearsed; see fc_replay */
};

/* A smaller call is rehearsed without shortcuts. They would hide the rounding errors from which a
 * chaotic call drifts apart, when it is called again and again. */
#define FC_LARGE_CALL_MESSAGES 50000

/* The series of an instance, which is made if this is its first call. */
fc_call_series *fc_series_of(fc_condenser *condenser, const fc_instance *instance,
                             fc_condensed_site *site);
void fc_series_clear_all(fc_condenser *condenser);

/* The program of one call, whose ranks enter at their `starts`. It borrows all of these. */
fc_program *fc_rehearsal_program(fc_diagnostics *diagnostics, fc_plan *plan,
                                 const fc_location *locations, const fc_ticks *starts);
