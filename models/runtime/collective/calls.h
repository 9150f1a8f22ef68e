/* The one way to run a collective. A rank enters a call on a communicator and a stream. This module
 * plans the call, turns its algorithm's steps into sends and receives, and tells the caller when
 * the rank has left it.
 *
 * A program uses it in this order:
 *
 *     fc_calls_new
 *     fc_calls_prepare      for each call that is known beforehand, or fc_calls_expect_any
 *     fc_calls_seal         fixes the program's CPUs and switches
 *     fc_calls_enter        during the run, when a rank reaches a call
 *     fc_calls_finished     for each finished operation that fc_is_of_call accepts
 *
 * On the default stream, a call runs where the real library runs it:
 *
 *     NCCL                              a GPU kernel, beside the rank's computation. The calls of
 *                                       one communicator run one after another.
 *     MPI with asynchronous progress    a progress thread, beside the rank's computation
 *     other MPI                         the rank's own CPU, so it stalls while the rank computes */
#pragma once

#include "models/runtime/collective/communicator.h"
#include "models/runtime/collective/dry_run.h"
#include "models/runtime/collective/sample.h"

typedef struct fc_calls fc_calls;

/* A request that has been planned for communicators of one shape. */
typedef struct fc_prepared_call fc_prepared_call;

/* What the module needs from the program that uses it. */
typedef struct {
    fc_program *program;
    const fc_platform *platform;
    const fc_location *locations; /* of the program's ranks */
    uint64_t seed;
    /* A rank has left the call that it entered with `token`. This may enter further calls. */
    void (*left)(fc_program *program, int rank, uint32_t token, fc_ticks time, fc_ops *ready);
    /* Names an entry's `place` for an error message; the caller frees the text. Needed only if
     * calls are entered without having been prepared. */
    char *(*locate)(const fc_program *program, int rank, uint32_t place);
    /* Whether all the program's unfinished operations belong to calls. Only then can the steady
     * state of a ring be skipped. NULL never skips. */
    bool (*is_only_in_calls)(const fc_program *program);
    /* Ranks that leave a condensed call together may share one operation. That is faster, but the
     * executor then does not know when the others ended. */
    bool shares_pauses;
} fc_calls_client;

/* One rank's entry into a call. */
typedef struct {
    fc_communicator *communicator;
    int position, stream;
    uint32_t token; /* the client's name for this entry */
    /* One of these two says what is called. With neither it is a barrier that costs nothing. */
    fc_prepared_call *prepared;
    const fc_call_request *request;

    /* For a `request`. The first member to enter has the call planned, so its algorithm and its
     * size decide. The others must agree with it in collective, root and algorithm and, unless one
     * of the flags below is set, in size. */
    uint32_t place;        /* for error messages, such as the line of a script */
    bool sizes_may_differ; /* between the members, as in a trace that rounds them */
    /* In a gatherv, scatterv or alltoallv a rank knows only what it sends itself: `blocks` has the
     * bytes for each member or, if it is NULL, each gets the request's `bytes`. */
    bool is_uneven;
    const uint64_t *blocks;

    struct fc_condensed_site *condensed; /* not NULL if the call may be condensed */
} fc_call_entry;

fc_calls *fc_calls_new(fc_diagnostics *diagnostics, fc_calls_client client);
void fc_calls_free(fc_calls *calls);

/* Plans a call before the run, and reserves the CPUs and switches that it needs. `over_mpi` uses
 * MPI even where the platform's library is NCCL. The result lasts as long as `calls`, and is NULL
 * after an error. */
fc_prepared_call *fc_calls_prepare(fc_calls *calls, fc_communicator *communicator, int stream,
                                   const fc_call_request *request, bool over_mpi);

/* The same with a plan that the caller owns. */
fc_prepared_call *fc_calls_prepare_plan(fc_calls *calls, fc_communicator *communicator, int stream,
                                        fc_plan *plan);

const fc_plan *fc_prepared_plan(const fc_prepared_call *call);

/* Gives `call` the correction of `other` in place of its own. */
void fc_prepared_correct_like(fc_prepared_call *call, const fc_prepared_call *other);

/* An estimate of what one instance of the call sends. */
fc_call_sample fc_prepared_sample(fc_prepared_call *call);

/* The same exactly, unless the call is so large that counting would take seconds. */
fc_tally fc_prepared_tally(fc_prepared_call *call);
const GArray *fc_prepared_connections(fc_prepared_call *call); /* of fc_connection */
uint8_t fc_prepared_profile(const fc_prepared_call *call);     /* for fc_op.profile */

/* For a program whose calls are not known before the run: reserves enough for any call on the
 * default stream. The flags say whether those may be GPU kernels, and may reduce in switches. */
void fc_calls_expect_any(fc_calls *calls, bool kernels, bool switches);

/* Adds a profile to the program's, and returns its number for fc_op.profile. */
uint8_t fc_calls_number_profile(fc_calls *calls, const fc_connection_profiles *profile);

/* Ends the preparation. The program's own operations use the first `own_cpus` CPUs of a rank. */
void fc_calls_seal(fc_calls *calls, int own_cpus);

/* For a program that only makes `call` on all its ranks, once or back to back: simulates one of
 * NCCL's channels in place of its copies, if that is exact. `starts` has the time at which each
 * rank first enters, or is NULL. See fc_program.fold. */
void fc_calls_fold(fc_calls *calls, const fc_prepared_call *call, const fc_ticks *starts,
                   struct fc_fabric *fabric);

/* Whether a call that can be folded might go differently by more than the tolerance, if the ranks
 * of a node enter it slightly apart. */
bool fc_plan_may_drift(const fc_plan *plan, double tolerance);

/* For a program that makes `call` once on all its ranks, and nothing else. See fc_program.abridge.
 * If it returns true, the program's audit must be fc_calls_audit_abridging, with the time at which
 * the last rank ended. */
bool fc_calls_abridge(fc_calls *calls, const fc_prepared_call *call, struct fc_fabric *fabric,
                      fc_abridging *history);
/* The factor by which that would thin a large call; 1 if it would not. A first attempt is never the
 * last, so it gets the largest factor that the second can have. */
int fc_calls_foresee_thinning(const fc_prepared_call *call, const struct fc_fabric *fabric,
                              const fc_abridging *history, double tolerance);
double fc_calls_audit_abridging(const fc_calls *calls, fc_abridging *history, fc_ticks end);

/* Adds the rank's first operations to `ready`. Returns false if the rank has nothing to do in the
 * call, or after an error; `left` is then not called. */
bool fc_calls_enter(fc_calls *calls, const fc_call_entry *entry, fc_ticks time, fc_ops *ready);

enum { FC_ALGORITHM_TAG_BITS = 8 };

/* The operations of calls have contexts that no communicator has. */
static inline bool fc_is_of_call(const fc_op *op)
{
    return op->context >= FC_CONTEXTS;
}

/* Adds to `ready` what waited for this operation, and calls `left` if it was the rank's last. */
void fc_calls_finished(fc_calls *calls, const fc_op *op, fc_ticks time, fc_ops *ready);

/* See `prefetch` in fc_program. */
void fc_calls_prefetch_rank(const fc_calls *calls, int rank);
void fc_calls_prefetch_lane(const fc_calls *calls, uint32_t token);

/* The token of the entry that an operation belongs to. False if its rank has left the call. */
bool fc_calls_token_of(const fc_calls *calls, const fc_op *op, uint32_t *token);

/* The share of the calls under way that is done, roughly. */
double fc_calls_progress(const fc_calls *calls);

/* After the run: fails if some members of a communicator made a call and the others never did. */
void fc_calls_check_all_entered(const fc_calls *calls);

/* Whether a message between two of the program's ranks or switches uses the network. */
bool fc_calls_crosses_network(const fc_calls *calls, int from, int to);
