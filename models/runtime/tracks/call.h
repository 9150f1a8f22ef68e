/* A collective that a routine calls, on every group of a grouping and as often as it likes. */
#pragma once

#include "models/runtime/environment.h"
#include "models/runtime/tracks/connections.h"
#include "models/runtime/tracks/grouping.h"

typedef struct {
    const fc_grouping *grouping;
    const char *collective;  /* NULL for a barrier that costs nothing */
    uint64_t bytes;          /* of all the blocks */
    const fc_value *choices; /* more of a call's keys; may be NULL */
    bool over_mpi;           /* even where the platform's library is NCCL */
} fc_site_request;

/* The call on the groups of one shape. */
typedef struct {
    fc_plan *plan; /* NULL when there is nothing to send */
    fc_tally tally;
    GArray *connections; /* of fc_connection; NULL unless its calls may be condensed */
    uint8_t profile;     /* in the program */
} fc_call_form;

typedef struct {
    fc_site_request request;
    int number;          /* in its routine */
    double uses;         /* by single members, in one step */
    int calls_of_member; /* the most that one track makes in a step */
    double messages;     /* about how many all its uses in a step take */
    fc_platform platform;
    fc_call_form *forms;
    /* For condensing: */
    uint64_t key;                   /* the same in every attempt */
    struct fc_call_series **series; /* by group and track; NULL until one is needed */
    double calls, disturbed_calls;  /* by all groups, as the audit counts them */
} fc_call_site;

fc_call_site *fc_call_site_new(fc_site_request request, int number);
void fc_call_site_free(void *site);

/* Makes the forms, and counts the site's messages. */
void fc_call_site_plan(fc_diagnostics *diagnostics, fc_call_site *site,
                       const fc_environment *environment);

/* Lets those forms be condensed whose calls allow it. Returns the most nodes that one of them
 * spans, or 0 when there is none. */
int fc_call_site_condense(fc_call_site *site);
