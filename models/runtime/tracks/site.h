/* A call site: a collective that a routine calls, on every group of a grouping and as often as it
 * likes. The allreduce after each layer of a transformer is one site. */
#pragma once

#include "models/runtime/condensing/condenser.h"
#include "models/runtime/tracks/grouping.h"

typedef struct {
    const fc_grouping *grouping;
    const char *collective;  /* NULL for a barrier that costs nothing */
    uint64_t bytes;          /* of all the blocks together */
    const fc_value *choices; /* more of a call's keys, such as `algorithm`; may be NULL */
    bool over_mpi;           /* even where the platform's library is NCCL */
} fc_site_request;

typedef struct {
    fc_site_request request;
    int number; /* in its routine */
    /* In one step: */
    unsigned tracks;    /* a bit for each number of a track that calls it */
    double uses;        /* the calls, summed over the workers */
    int calls_of_track; /* the most that one track makes */
    double messages;    /* about how many all those calls send */

    fc_prepared_call **prepared; /* for each group; NULL where nothing is sent */
    bool is_condensed;
    fc_condensed_site condensed;
} fc_call_site;

fc_call_site *fc_call_site_new(fc_site_request request, int number);
void fc_call_site_free(void *site);

/* The stream on which a track makes its calls. */
static inline int fc_stream_of_track(int track)
{
    return track + 1;
}

/* Prepares the call of each group, and counts the site's messages. */
void fc_call_site_prepare(fc_diagnostics *diagnostics, fc_call_site *site, fc_calls *calls);

/* The most nodes that one of its calls spans, of those that can be condensed; 0 if none can. */
int fc_call_site_condensable_nodes(const fc_call_site *site);
