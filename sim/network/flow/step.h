/* Plans one step of the stepping solver: shares out the bytes that each link can carry in it.
 *
 * The shares are max-min fair, and no flow gets more than it has left, so what an ending flow frees
 * goes to the others at once. A flow that began during the previous step gets a larger share, for
 * the time that it has waited, and its links add what they left unused meanwhile. No link then
 * loses or gains time. */
#pragma once

#include "sim/network/flow/crowd.h"
#include "sim/network/flow/levels.h"

/* Flows end at one of so many moments of a step. */
enum { FC_STEP_MOMENTS = 64 };

/* What is left of a link while a step is planned, in bytes multiplied by units. */
typedef struct {
    double spare;  /* that it can still carry */
    double weight; /* of the flows that have yet to get their share */
} fc_link_room;

typedef struct {
    fc_ticks start, length;
    GArray
        *ends[FC_STEP_MOMENTS]; /* cells; those of list i end (i + 1) / FC_STEP_MOMENTS through */
    double turnover; /* the flows that would end in a tick: the sum of their reciprocal durations */
    GArray
        *modest; /* the cells of flows that will probably want less than their share of the next */

    /* While it is planned: */
    fc_crowd *crowd;
    fc_ticks elapsed;    /* since the previous step began */
    uint64_t *has_share; /* a bit for each cell */
    uint32_t *unshared;  /* the flows on one link that have no share yet */
    GArray *ending;      /* the flows that get all that they have left */
    fc_levels levels;    /* of links, and of the flows in `modest` */
    /* For each link. Sharing out visits only the first, which is apart so that it stays cached. */
    fc_link_room *rooms;
    struct fc_link_plan *plans;
} fc_solver_step;

void fc_solver_step_init(fc_solver_step *self, fc_crowd *crowd);
void fc_solver_step_clear(fc_solver_step *self);

/* Replaces the step by the next. The flows from the cell `first_new` on have started since. */
void fc_solver_step_plan(fc_solver_step *self, uint32_t first_new, fc_ticks now, fc_ticks length);
