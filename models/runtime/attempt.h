/* One attempt at a run. Some shortcuts rest on assumptions that only the run itself can check, such
 * as that a loop has settled or that a call has its links to itself. Such a program audits itself
 * afterwards, and is run again with fewer shortcuts until the audit meets the tolerance. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* What earlier attempts found out about a lone MPI call. See collective/abridging.c. */
typedef struct {
    bool has_broken_symmetry;
    int factor;     /* by which the last attempt thinned it, or 0 */
    double time_s;  /* that it took then */
    double slope_s; /* the error to expect for each unit of the factor above 1 */
} fc_abridging;

typedef struct {
    int number;    /* from 0; a higher one must simulate more, and in the end everything */
    int unsettled; /* the earlier attempts whose repetitions went at no steady pace */
    /* One of the thousands of runs of a fit, which cuts a benchmark's loop short and rehearses a
     * call only a few times, whatever an audit would say. */
    bool is_for_fit;
    bool is_observed; /* for an explanation or a timeline, which must see a step in proportion */
    bool is_tolerance_given; /* by the user */
    /* The workload sets this if the run only ranks candidates. It then keeps whatever uncertainty
     * it has. */
    bool is_for_ranking;
    /* What earlier attempts found out about condensed calls; NULL until one has. */
    struct fc_call_history *calls;
    GDestroyNotify free_calls;
    fc_abridging abridging;
    /* What a workload has read from its files and keeps for later attempts, if that takes long;
     * otherwise NULL. Its name says what was read and how, since several jobs share an attempt. */
    char *input_name;
    void *input;
    GDestroyNotify free_input;
} fc_attempt;

static inline void fc_attempt_clear(fc_attempt *attempt)
{
    if (attempt->calls)
        attempt->free_calls(attempt->calls);
    if (attempt->input)
        attempt->free_input(attempt->input);
    g_free(attempt->input_name);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_attempt, fc_attempt_clear)
