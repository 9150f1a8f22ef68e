/* Compares the runs of one test with one another, which needs no model. Runs of the same test on
 * the same numbers of nodes and ranks are of one kind, and are each other's peers. */
#pragma once

#include "validate/readers/logs.h"

typedef struct {
    const fc_curve *curve;
    GArray *hosts;   /* of int: positions in the list of hosts. Empty where they are unknown */
    double relative; /* its time over the usual one; 0 if it could not be compared */
    bool is_slow;
} fc_peer;

typedef struct {
    GArray *runs;   /* of fc_peer */
    uint64_t bytes; /* the largest size that most of them have, as the logs print it */
    double usual_s; /* the time of a fast run at that size; 0 if all failed */
} fc_run_kind;

typedef struct {
    GPtrArray *hosts; /* short names */
    GArray *kinds;    /* of fc_run_kind, in the order of their first logs */
} fc_peers;

fc_peers fc_peers_compare(const fc_logs *logs);
void fc_peers_clear(fc_peers *peers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_peers, fc_peers_clear)

static inline fc_peer *fc_peer_at(const fc_run_kind *kind, guint index)
{
    return &g_array_index(kind->runs, fc_peer, index);
}

static inline int fc_peer_host(const fc_peer *run, guint index)
{
    return g_array_index(run->hosts, int, index);
}
