/* A plan is one call of a collective, ready to run: its data, its ranks, the algorithm that was
 * named or that the library chose, and what the library adds to the cost of its messages. */
#pragma once

#include "base/formula.h"
#include "models/collective/algorithm.h"
#include "models/library/request.h"
#include "models/platform/placement.h"

typedef struct {
    fc_call call; /* what the algorithm's steps see; it points into the plan */
    const fc_platform *platform;
    const fc_location *locations; /* by the program's ranks */
    int *members;   /* the program's rank for each of the call's; NULL when they are the same */
    uint64_t bytes; /* as `size` counts them; of uneven blocks, the mean */
    /* The latter is of the fullest node. For NCCL, a scale-up domain counts as one node. */
    int nodes, ranks_per_node;
    fc_distance reach;    /* between its two farthest ranks */
    const char *library;  /* whose rules or costs were used; may be NULL */
    const char *protocol; /* "LL", "LL128" or "Simple"; NULL for a call that MPI runs */
    /* The call is a kernel on a GPU stream with its own channels, as NCCL's calls are. */
    int pieces;             /* the simulated messages that stand for one of NCCL's chunks */
    bool nccl_could_choose; /* unless the algorithm or the protocol runs only when forced */
    bool runs_on_own_stream;
    /* Says why the library ran another algorithm than its rule or the user named. */
    GString *fallbacks;
    fc_connection_profiles profiles; /* what its messages pay; zero for the links' own costs */
    double launch_s;                 /* the time before a rank's first message */
    bool copies_own_data; /* `launch_s` is the time for that copy, of a block of the mean size */
    bool is_uncached;     /* its data is more than a rank's share of the caches */
    fc_correction correction; /* its factor multiplies all the costs of the call */
    bool is_inferred;         /* the algorithm is that of a correction, and not that of the rules */
    double reduction_Bps;     /* 0 where adding up takes no time of its own */
    double nccl_costs[FC_NCCL_COST_COUNT]; /* of its case; a calibration starts from them */
    int channels;      /* as NCCL counts them; the method may simulate several as one */
    int thread_blocks; /* of NCCL's kernel; each occupies one of the GPU's multiprocessors */
    fc_method method;  /* the algorithm with its parameters; unrelated to a benchmark's method */
    fc_layout *layout; /* NULL if nothing has needed it */
    uint64_t *starts;  /* of uneven blocks */
    /* Under the link model primitives, the call takes its time from the platform's measured curves.
     * `launch_s` is then that time, and the algorithm is `priced`: a barrier that costs nothing. */
    bool is_priced, is_extrapolated;
    fc_algorithm priced;
    GPtrArray *lua_algorithms; /* that the plan has loaded and owns */
} fc_plan;

/* Plans a request on `ranks` ranks. Takes `members`, and borrows `platform` and `locations`.
 * `seed` orders skewed blocks. NULL after an error. */
fc_plan *fc_plan_new(fc_diagnostics *diagnostics, const fc_call_request *request,
                     const fc_platform *platform, const fc_location *locations, int *members,
                     int ranks, uint64_t seed);

/* Reads a request from `keys`, and plans it. */
fc_plan *fc_plan_read(fc_diagnostics *diagnostics, const fc_value *keys,
                      const fc_platform *platform, const fc_location *locations, int *members,
                      int ranks, uint64_t seed);
void fc_plan_free(void *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_plan, fc_plan_free)

static inline fc_location fc_plan_location(const fc_plan *plan, int rank)
{
    return plan->locations[plan->members ? plan->members[rank] : rank];
}

/* The `launch_s` of a rank whose own block has `own_bytes`, of the `total_bytes` that it holds. */
double fc_plan_launch_with_s(const fc_plan *plan, uint64_t own_bytes, uint64_t total_bytes);

/* The `launch_s` of one rank, which differs from the plan's only with uneven blocks. */
double fc_plan_launch_of_s(const fc_plan *plan, int rank);

/* Adds the collective, its sizes, its algorithm and its parameters to a result. */
void fc_plan_describe(const fc_plan *plan, json_t *result);

static inline int fc_plan_network_switches(const fc_plan *plan)
{
    return fc_call_network_switches(&plan->call);
}

static inline int fc_plan_switches(const fc_plan *plan)
{
    return fc_call_switches(&plan->call);
}

static inline int fc_plan_lanes(const fc_plan *plan)
{
    return fc_call_lanes(&plan->call);
}

/* The platform's node that has switch `index` of the call, or -1 for a switch of the network. */
int fc_plan_switch_node(const fc_plan *plan, int index);

/* The node of one of the call's ranks or, after those, of its switches. */
static inline int fc_plan_node(const fc_plan *plan, int endpoint)
{
    return endpoint < plan->call.ranks ? fc_plan_location(plan, endpoint).node
                                       : fc_plan_switch_node(plan, endpoint - plan->call.ranks);
}

static inline bool fc_plan_crosses_network(const fc_plan *plan, int from, int to)
{
    return fc_distance_between(plan->platform, fc_plan_node(plan, from), fc_plan_node(plan, to)) ==
           FC_ACROSS_NETWORK;
}

/* Defines the terms of formulas: P ranks on N nodes, at most k on one; n bytes as `size` counts
 * them, of `total` in `count` elements; S segments of s bytes; `root`, radix r and window w; and
 * whether the platform has `sharp` and `nvls`. */
void fc_plan_define(const fc_plan *plan, fc_terms *terms);

/* Whether the plan's ranks and platform meet the precondition of an algorithm. */
bool fc_plan_allows(const fc_plan *plan, const fc_algorithm *algorithm);

/* An algorithm that works by nodes is pointless unless there are several, of several ranks. */
static inline bool fc_plan_has_levels_for(const fc_plan *plan, const fc_algorithm *algorithm)
{
    return !algorithm->by_node || (plan->nodes > 1 && plan->ranks_per_node > 1);
}

/* Whether `algorithm: all` includes this one: the library that runs the plan has it, it can run on
 * the plan's ranks, and it is no hierarchy with only one level there. */
bool fc_plan_has_alternative(const fc_plan *plan, const fc_algorithm *algorithm);
