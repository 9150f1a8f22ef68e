/* A collective that a routine calls, on every group of a grouping and as often as it likes. */
#pragma once

#include "models/routine/condensed.h"
#include "models/routine/grouping.h"

typedef struct {
    const fc_grouping *grouping;
    const char *collective;  /* NULL for a barrier that costs nothing */
    uint64_t bytes;          /* of all the blocks */
    const fc_value *choices; /* more of a call's keys; may be NULL */
    bool over_mpi;           /* even where the platform's library is NCCL */
} fc_call_request;

/* The call on the groups of one shape. */
typedef struct {
    fc_plan *plan; /* NULL when there is nothing to send */
    fc_tally tally;
    fc_condensed *condensed; /* NULL when every message is simulated */
    uint8_t style;           /* in the program */
} fc_call_form;

typedef struct {
    fc_call_request request;
    int number;    /* in its routine */
    double uses;   /* by single members, in one step */
    bool overlaps; /* with what a main track does */
    fc_platform platform;
    fc_call_form *forms;
} fc_call_site;

fc_call_site *fc_call_site_new(fc_call_request request, int number);
void fc_call_site_free(void *site);

/* Makes the forms, and returns about how many messages the site's uses take. */
double fc_call_site_plan(fc_reader *reader, fc_call_site *site, const fc_setting *setting);

/* Condenses the forms for which that saves work. */
void fc_call_site_condense(fc_reader *reader, fc_call_site *site, const fc_setting *setting);
