/* One call of a collective, ready to run: its data, its ranks, and the algorithm that was named or
 * that the library chose. */
#pragma once

#include "base/formula.h"
#include "models/collective/algorithm.h"
#include "models/library/request.h"
#include "models/platform/placement.h"

/* What NCCL's choice pays on one kind of link. */
typedef struct {
    double latency_s, channel_Bps, efficiency;
} fc_nccl_hop;

typedef struct {
    fc_call call;
    const fc_platform *platform;
    const fc_location *locations;
    int *members;   /* the program's rank for each of the call's; NULL when they are the same */
    uint64_t bytes; /* as `size` counts them; of uneven blocks, the mean */
    int nodes, ranks_per_node;
    const char *library;  /* whose rules or costs were used; may be NULL */
    const char *protocol; /* NCCL's */
    /* The call is a kernel on a GPU stream with its own channels, as NCCL's calls are. */
    bool runs_on_own_stream;
    GString *fallbacks;
    fc_connection_profiles profiles;
    double launch_s;      /* before its first message */
    double reduction_Bps; /* 0 where adding up costs nothing of its own */
    fc_nccl_hop inside, between;
    fc_method method;
    fc_layout *layout;
    uint64_t *starts;
    bool is_priced, is_extrapolated; /* from the platform's primitives */
    fc_algorithm priced;
    GPtrArray *written; /* the algorithms in Lua that it has loaded */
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

/* Adds to a result what ran. */
void fc_plan_describe(const fc_plan *plan, json_t *result);

/* The switches that take part: first those of the network, then one for each node if any. */
int fc_plan_network_switches(const fc_plan *plan);
int fc_plan_switches(const fc_plan *plan);

/* The platform's node of one of them, or -1. */
int fc_plan_switch_node(const fc_plan *plan, int index);

static inline int fc_plan_lanes(const fc_plan *plan)
{
    const fc_method *method = &plan->method;
    return MAX(method->algorithm->lanes, 1) * MAX(method->slices, 1) * MAX(method->channels, 1);
}

/* The terms of formulas: P ranks on N nodes, at most k on one; n bytes as `size` counts them, of
 * `total` in `count` elements; S segments of s bytes; radix r and window w; and whether the
 * platform has `sharp` and `nvls`. */
void fc_plan_define(const fc_plan *plan, fc_terms *terms);

/* Whether the plan's ranks and platform meet the precondition of an algorithm. */
bool fc_plan_allows(const fc_plan *plan, const fc_algorithm *algorithm);

/* The parts of fc_plan_read, each in a file of its own. */
void fc_plan_read_data(fc_diagnostics *diagnostics, const fc_call_request *request,
                       const fc_collective *collective, uint64_t seed, fc_plan *plan);
/* A name of the registry, or a Lua file, which the plan then keeps. */
const fc_algorithm *fc_plan_read_algorithm(fc_diagnostics *diagnostics, fc_plan *plan,
                                           fc_collective_id collective, const fc_value *name,
                                           bool under_nccl);
const fc_layout *fc_plan_layout(fc_plan *plan);
/* `named` is NULL for the library's choice. The second returns false when NCCL has none. */
void fc_plan_choose_mpi(fc_diagnostics *diagnostics, const fc_call_request *request,
                        fc_collective_id collective, const fc_algorithm *named, fc_plan *plan);
bool fc_plan_choose_nccl(fc_diagnostics *diagnostics, const fc_call_request *request,
                         fc_collective_id collective, const fc_algorithm *named, fc_plan *plan);

/* Whether the platform's release of NCCL has the algorithm. */
bool fc_nccl_has(const fc_plan *plan, const fc_algorithm *algorithm);

/* The platform's own links, whatever is held. */
fc_nccl_links fc_nccl_links_of(const fc_platform *platform);
