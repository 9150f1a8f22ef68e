/* Gives each job its ranks, in blocks or a node at a time. */
#include "models/workload/allocation.h"

#include "base/limits.h"

#define ALLOCATIONS "block interleaved"

static const fc_key rows[] = {
    {"allocation", FC_KEY_CHOICE, "block", .choices = ALLOCATIONS,
     .meaning = "Gives the placed ranks to one job after another (`block`), or to each job in "
                "turn, a node at a time (`interleaved`)"},
    {"alone", FC_KEY_INT, .least = 1, .most = FC_MOST_SHARING_JOBS,
     .meaning = "Runs only the job of this number, from 1, on the nodes that it has among the "
                "others. This is how each job's `slowdown` is found"},
    {0}};
const fc_key_table fc_allocation_keys = {.rows = rows};

static int ranks_of(fc_diagnostics *diagnostics, const fc_value *jobs, guint index)
{
    return fc_read_int(diagnostics, fc_value_item(jobs, index), "ranks", 1, FC_MAX_RANKS, 1);
}

double fc_ranks_of_jobs(fc_diagnostics *diagnostics, const fc_value *jobs)
{
    double sum = 0;
    for (guint i = 0; i < fc_value_count(jobs); i++)
        sum += ranks_of(diagnostics, jobs, i);
    return sum;
}

static bool share_node(const fc_environment *environment, int rank, int other)
{
    const fc_location *locations = environment->placement->locations;
    return fc_distance_between(environment->platform, locations[rank].node,
                               locations[other].node) == FC_SAME_NODE;
}

GPtrArray *fc_allocate_ranks(fc_diagnostics *diagnostics, const fc_value *workload,
                             const fc_environment *environment)
{
    const fc_value *jobs = fc_value_get(workload, "jobs");
    int placed = environment->placement->ranks;
    if (jobs && fc_is_ok(diagnostics) && fc_ranks_of_jobs(diagnostics, jobs) != placed)
        fc_fail(diagnostics, jobs->at,
                "the jobs have %.0f ranks and the scenario %d; leave its own 'ranks' out",
                fc_ranks_of_jobs(diagnostics, jobs), placed);
    bool takes_turns = fc_read_choice(diagnostics, workload, "allocation", ALLOCATIONS, 0);
    if (!fc_is_ok(diagnostics))
        return NULL;
    GPtrArray *ranks = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    while (ranks->len < MAX(fc_value_count(jobs), 1))
        g_ptr_array_add(ranks, g_array_new(FALSE, FALSE, sizeof(int)));
    for (int rank = 0; rank < placed;)
        for (guint job = 0; job < ranks->len; job++) {
            GArray *own = ranks->pdata[job];
            int wanted = jobs ? ranks_of(diagnostics, jobs, job) : placed, first = rank;
            for (; (int)own->len < wanted && (!takes_turns || share_node(environment, rank, first));
                 rank++)
                g_array_append_val(own, rank);
        }
    return ranks;
}
