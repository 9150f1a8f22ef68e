/* The keys of a platform's `nccl`: what NCCL's calls cost, and how NCCL is set up. */
#pragma once

#include "base/keys.h"
#include "models/platform/nccl_cases.h"

/* In the order of the rows of fc_nccl_cost_keys. */
typedef enum {
    FC_NCCL_LAUNCH,
    FC_NCCL_INTERNAL_LATENCY,
    FC_NCCL_CHANNEL_BANDWIDTH,
    FC_NCCL_INTERNAL_EFFICIENCY,
    FC_NCCL_COPY_BANDWIDTH,
    FC_NCCL_NETWORK_LATENCY, /* the first of those between nodes */
    FC_NCCL_NETWORK_CHANNEL_BANDWIDTH,
    FC_NCCL_NETWORK_EFFICIENCY,
    FC_NCCL_MESSAGE_OVERHEAD,
    FC_NCCL_COST_COUNT
} fc_nccl_cost;

extern const fc_key_table fc_nccl_keys, fc_nccl_cost_keys;

static inline const fc_key *fc_nccl_cost_key(fc_nccl_cost cost)
{
    return &fc_nccl_cost_keys.rows[cost];
}

static inline bool fc_nccl_cost_is_networked(fc_nccl_cost cost)
{
    return cost >= FC_NCCL_NETWORK_LATENCY;
}

/* The outcome of NCCL's search for one algorithm: its channels, and the rate in GB/s that NCCL
 * expects of each inside a node and between nodes. */
typedef struct {
    int channels;
    double inside, between;
} fc_nccl_graph;

/* An item of `nccl.graphs`. A graph that it leaves out has no channels. */
typedef struct {
    int ranks_per_node;
    bool spans_nodes;
    fc_nccl_graph ring, tree, nvls;
    bool has_plain_tree;
    int channels; /* in use; 0 if not given */
} fc_nccl_search;

/* An item of `nccl.choices`. */
typedef struct {
    const char *collective, *algorithm;
    int nodes, ranks;
    uint64_t from_bytes, to_bytes;
    int protocol; /* its position in FC_NCCL_PROTOCOL_NAMES */
    int channels; /* 0 if not given */
} fc_nccl_choice;

typedef struct {
    unsigned algorithms, protocols; /* a bit for each position in their lists of names */
    bool has_collnet;
    int least_channels, most_channels;
    GArray *searches, *choices; /* the latter's texts point into the tree */
} fc_nccl_setup;

/* Checks a mapping of costs. Other keys are ignored. */
void fc_nccl_check_costs(fc_diagnostics *diagnostics, const fc_value *map);

/* Checks a platform's `nccl`, which may be NULL, and reads those keys that are not costs. */
void fc_nccl_setup_read(fc_diagnostics *diagnostics, const fc_value *map, fc_nccl_setup *setup);
void fc_nccl_setup_clear(fc_nccl_setup *setup);
