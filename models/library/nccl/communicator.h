/* What NCCL knows of a communicator when it starts: its nodes, its links, and the channels that its
 * search finds through them. The other files of this folder choose and price calls from that.
 *
 * A node here is a scale-up domain, since NCCL treats all the GPUs that NVLink joins as one node.
 * Rates are in GB/s and times in microseconds, as in NCCL. */
#pragma once

#include "models/library/plan.h"

typedef struct {
    fc_diagnostics *diagnostics;
    const fc_platform *platform;
    fc_nccl_case which; /* selects constants and costs; see fc_nccl_consider */
    int ranks, nodes;
    int ranks_per_node; /* on the fullest node */
    int nics;           /* that the ranks of the poorest node can use */
    fc_link_rates links;
    fc_nccl_graph ring, tree, nvls; /* the last has no channels where NVLS cannot run */
    bool has_plain_tree;
    int channels; /* of a large call */
} fc_nccl_communicator;

/* Makes constants and costs be those of one algorithm and protocol. */
void fc_nccl_consider(fc_nccl_communicator *self, const fc_algorithm *algorithm,
                      fc_nccl_protocol protocol);

static inline bool fc_nccl_considers(const fc_nccl_communicator *self, const char *algorithm)
{
    return g_str_equal(self->which.algorithm, algorithm);
}

static inline bool fc_nccl_considers_simple(const fc_nccl_communicator *self)
{
    return g_str_equal(self->which.protocol, "simple");
}

static inline bool fc_nccl_considers_nvls(const fc_nccl_communicator *self)
{
    return g_str_has_prefix(self->which.algorithm, "nvls");
}

/* A constant of the platform's release. One that the release lacks is NULL, 0 or false. */
const fc_value *fc_nccl_constant(const fc_nccl_communicator *self, const char *name);
double fc_nccl_number(const fc_nccl_communicator *self, const char *name);
bool fc_nccl_flag(const fc_nccl_communicator *self, const char *name);

/* Sets the graphs and the channels; search.c. */
void fc_nccl_search_channels(fc_nccl_communicator *self);

/* NCCL's estimate of a call's time under what is considered, or INFINITY if it would not run;
 * estimate.c. `total_bytes` counts all P blocks. */
double fc_nccl_estimate_us(const fc_nccl_communicator *self, fc_collective_id collective,
                           double total_bytes);

/* Sets the plan's channels, chunks and slices for what is considered; division.c. `channels`
 * overrides NCCL's choice unless it is 0. */
void fc_nccl_divide(const fc_nccl_communicator *self, int channels, fc_plan *plan);

/* The factor on the rate of a ring's or a tree's channels that makes up for rounding their number;
 * division.c. Without it a call would be faster than a slightly smaller one with a channel less. */
double fc_nccl_channel_stretch(const fc_nccl_communicator *self, const fc_plan *plan);

/* How grouped sends use the channels; division.c. */
typedef struct {
    double inside, between; /* the channels that work for one peer; a part of one if it is shared */
    double chunk_bytes;     /* what the last of them copies out at the end */
} fc_nccl_peer_share;
fc_nccl_peer_share fc_nccl_share_of_peer(const fc_nccl_communicator *self, const fc_plan *plan);

/* Sets the costs, the launch time and the connection profiles of a plan that has been divided;
 * costs.c. */
void fc_nccl_set_costs(const fc_nccl_communicator *self, fc_plan *plan);

/* The chunk of grouped sends between nodes. */
enum { FC_NCCL_PEER_CHUNK_BYTES = 128 << 10 };
