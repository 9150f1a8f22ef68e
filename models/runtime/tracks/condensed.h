/* Condensed calls, which send no message in the run itself. docs/shortcuts.md has the method.
 *
 * When its last rank has entered, such a call replays a rehearsal (rehearsals.h), which says when
 * each rank exits. That is right as long as the call has its links to itself, which claims.h
 * watches. condensed.c runs the calls, and audit.c judges afterwards whether they held. */
#pragma once

#include "models/runtime/tracks/footprint.h"
#include "models/runtime/tracks/history.h"
#include "models/runtime/tracks/running.h"

/* The calls that one group makes at one site, on one track. */
typedef struct fc_call_series {
    fc_call_site *site;
    const fc_call_form *form;
    uint64_t key;
    fc_rehearsal_group group;
    int *switch_nodes;
    fc_op *sends; /* of the form's connections; kept only for an observer */
    fc_footprint footprint;
    fc_rehearsals *rehearsals; /* NULL when its calls cannot be condensed */
    uint64_t calls, condensed_calls;
    GArray *disturbed; /* the numbers of those of its calls that were; NULL for none */
} fc_call_series;

typedef struct fc_condenser {
    fc_traffic_listener listener;
    fc_routines *routines;
    const fc_simulator *simulator;
    fc_claims *claims;
    GPtrArray *series;
    fc_ticks *switch_uncertainty; /* as a track's, for each of the program's switches */
    bool has_estimates;           /* some call's exits were not rehearsed; see fc_replay */
} fc_condenser;

/* The program's `bind`. */
void fc_condenser_bind(fc_program *program, const fc_simulator *simulator);
void fc_condenser_free(fc_condenser *condenser);

/* Makes a meeting that has just opened a condensed one, if it may be. A barrier that costs nothing
 * always is. */
void fc_condensed_open(fc_routines *self, fc_meeting *meeting, fc_call_site *site, int group_index);

/* After the last rank has entered, this adds the pauses that end with the ranks' exits. Each has
 * the first of some ranks in a row that exit together, and their number as its token. */
void fc_condensed_enter(fc_routines *self, fc_meeting *meeting, int position);
void fc_condensed_exit(fc_routines *self, fc_meeting *meeting, int position);
fc_causes fc_condensed_causes(const fc_meeting *meeting);

/* After the run, returns the share by which condensed calls may have moved its time. It also tells
 * an observer of the traffic that they left out. */
double fc_condenser_audit(const fc_routines *self);
