/* The state of a program of collectives, which run.c advances and steady.c watches. */
#pragma once

#include "models/platform/fabric.h"
#include "models/runtime/collective/run.h"

/* One plan within one entry. */
typedef struct {
    const fc_plan *plan;
    int entry;
    int lanes;           /* of each rank */
    uint32_t first_lane; /* they go rank by rank, and an operation's token is its lane */
    int first_switch;    /* among the program's endpoints */
    uint8_t profile;
    bool entered; /* by a rank */
} fc_instance;

enum { FC_LANE_FINISHED = -1 };

typedef struct {
    int64_t next_step;
    uint64_t unreduced_bytes;
    int unfinished;
    int instance;
} fc_lane;

/* Where the ranks stand in an entry; the arrays are NULL when its one plan has them all. */
typedef struct {
    int first_instance;
    int *instance_of, *position_of; /* -1 for a rank in no group */
} fc_roster;

typedef struct {
    int next_entry;
    int awaited; /* the unfinished lanes of the blocking entry before it */
} fc_turn;

typedef struct {
    fc_program program;
    GArray *entries, *instances, *switch_nodes, *switch_instances, *profiles;
    fc_roster *rosters;
    fc_turn *turns; /* of each rank; NULL when there is one entry */
    fc_lane *lanes;
    uint32_t lane_count, working; /* all lanes, and those under way */
    int computing;                /* the ranks in an entry that computes, or waiting to start */
    const fc_ticks *starts;       /* of each rank; NULL when all start at once */
    struct fc_steady *steady;
    fc_step step;
} fc_running;

static inline const fc_instance *fc_running_instance(const fc_running *self, int index)
{
    return &g_array_index(self->instances, fc_instance, index);
}

/* The program's endpoint for a rank of an instance's call. */
static inline int fc_instance_endpoint(const fc_instance *instance, int position)
{
    const fc_plan *plan = instance->plan;
    if (position >= plan->call.ranks)
        return instance->first_switch + position - plan->call.ranks;
    return plan->members ? plan->members[position] : position;
}

/* The platform's node of an endpoint, or -1 for the network's switches. */
static inline int fc_running_node(const fc_running *self, const fc_instance *instance, int endpoint)
{
    int ranks = self->program.ranks;
    return endpoint < ranks ? instance->plan->locations[endpoint].node
                            : self->program.switch_nodes[endpoint - ranks];
}

/* The share of their steps that a sample of the lanes have issued. */
double fc_running_progress(const fc_program *program);

/* The program's `fold`. */
void fc_running_fold(fc_program *program, fc_fabric *fabric);

/* Of a rank's lanes in a folded program, the one that is simulated in place of `lane`. */
int fc_running_simulated_lane(const fc_running *self, const fc_instance *instance, int lane);
