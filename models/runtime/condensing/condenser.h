/* Condenses collective calls: a condensed call sends no messages in the run itself.
 *
 * When its last rank has entered, the call replays a rehearsal (rehearsals.h), which says when each
 * rank leaves. That is right as long as the call has its links to itself, which claims.h watches.
 * Whatever may have gone wrong is added up as uncertainty: how far a clock may be from that of a
 * run without shortcuts. The client compares that with the tolerance after the run.
 * docs/shortcuts.md has the method. */
#pragma once

#include "models/runtime/collective/calls.h"
#include "models/runtime/condensing/history.h"

/* Calls that are condensed or not as a whole, such as the gradient allreduces of a step. A call may
 * be condensed if its fc_call_entry points to one of these. */
typedef struct fc_condensed_site {
    uint64_t key;   /* the same in every attempt */
    double calls;   /* that one communicator makes in the run; 0 if that is not known */
    fc_ticks began; /* when its ranks started to work */
    /* Only large calls whose rehearsal can be folded, as the same call alone would be. */
    bool only_to_fold;
    bool spans_replicas;                   /* for the client; see ../tracks/replicas.c */
    double counted_calls, disturbed_calls; /* by all communicators, for the audit */
} fc_condensed_site;

/* When a stream last finished something, and how much later that may really have been. */
typedef struct {
    fc_ticks time, uncertainty;
} fc_uncertain_clock;

typedef struct {
    fc_attempt *attempt;
    double tolerance;
    bool spans_nodes;         /* false if all condensed calls stay inside a node */
    const bool *is_contended; /* optional, for each link: whether any traffic can overload it */
    /* The clock of a rank's stream. Giving the same for all of them adds all uncertainties up. */
    fc_uncertain_clock *(*clock_of)(fc_program *program, int rank, int stream);
    /* One of the program's own messages has left the links, with some uncertainty of its own. */
    void (*sent)(fc_program *program, const fc_op *send, fc_ticks end, fc_ticks uncertainty);
    /* Optional: a call whose first member is `rank` stands for this traffic. Returns the share of
     * the call's members that are simulated. */
    double (*replayed)(fc_program *program, const fc_condensed_site *site, int rank,
                       fc_tally traffic);
} fc_condenser_client;

typedef struct fc_condenser fc_condenser;

/* Whether replaying the call would be right, and faster than simulating it. */
bool fc_can_condense(fc_prepared_call *call);

/* Call it from the program's `bind`. NULL if the network allows no condensing. */
fc_condenser *fc_condenser_new(fc_calls *calls, const fc_simulator *simulator,
                               fc_condenser_client client);
void fc_condenser_free(fc_condenser *condenser);

/* What the time of an operation of a call was spent on. */
fc_causes fc_condensed_causes(const fc_calls *calls, const fc_op *op);

/* After the run. Tells an observer of the traffic that was left out, and notes in the attempt which
 * calls the next one should simulate, if there has to be another. */
void fc_condenser_finish(const fc_condenser *condenser);
