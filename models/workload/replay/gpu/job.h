/* A traced job: all its ranks, each with a graph, and its groups with their calls matched up.
 *
 * A rank without a file of its own is a stand-in, which follows another rank's graph. job.c lays
 * out the job that was recorded, and scaling.c derives from it one with another number of ranks. */
#pragma once

#include "models/workload/replay/gpu/trace/trace.h"

enum { FC_NO_GROUP = -1 };

/* One call by all the members of a group. */
typedef struct {
    fc_collective_id collective;
    uint64_t bytes; /* the most that a member gives */
    /* The shortest time that a member recorded, which has the least waiting for the others. */
    double least_s;
} fc_job_call;

/* A member of a group that has a file. */
typedef struct {
    int graph; /* an index into the trace's graphs */
    const fc_traced_group *group;
} fc_filed_member;

typedef struct {
    GArray *members; /* ranks, ascending */
    GArray *calls;   /* of fc_job_call */
    /* The first member's graph, and the group's index in that. */
    const fc_rank_graph *graph;
    int index;
    GArray *filed; /* of fc_filed_member; empty in a scaled job */
} fc_job_group;

/* The ranks that differ only in their share of the data are `count`, and lie `stride` apart. */
typedef struct {
    int stride, count;
} fc_replicas;

typedef struct {
    int ranks;
    const fc_rank_graph **graphs; /* of each rank */
    /* Of each rank: for each group of its graph, an index into `groups`, or FC_NO_GROUP. */
    int **groups_of;
    GPtrArray *groups;
    fc_replicas recorded_replicas;
    int replicas;
} fc_gpu_job;

/* job.c. Also pairs the trace's messages, and sets how late each of its ranks began. NULL after an
 * error. The trace must outlive the job. */
fc_gpu_job *fc_gpu_job_recorded(fc_diagnostics *diagnostics, const fc_gpu_trace *trace);

/* Fails if the trace on so many ranks would need too much memory. */
void fc_gpu_job_check_size(fc_diagnostics *diagnostics, const fc_gpu_trace *trace, int ranks);

/* A job without graphs or groups yet. */
fc_gpu_job *fc_gpu_job_new(int ranks);
/* Gives a rank its graph. */
void fc_gpu_job_assign(fc_gpu_job *job, int rank, const fc_rank_graph *graph);
/* Takes the members and the calls, and returns the group's index. */
int fc_gpu_job_add_group(fc_gpu_job *job, fc_job_group group);
void fc_gpu_job_free(fc_gpu_job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_gpu_job, fc_gpu_job_free)

/* The rank of the recorded job that a rank copies. */
int fc_gpu_job_original(const fc_gpu_job *job, int rank);
/* The copy of a recorded rank that works with `rank`; -1 if the job ends before it. */
int fc_gpu_job_copy_beside(const fc_gpu_job *job, int rank, int original);
/* The rank at the other end of one of a rank's messages, or -1. */
int fc_gpu_job_peer(const fc_gpu_job *job, int rank, const fc_traced_message *message);

static inline fc_job_group *fc_gpu_job_group(const fc_gpu_job *job, int index)
{
    return job->groups->pdata[index];
}

static inline fc_job_call *fc_job_call_at(const fc_job_group *group, guint serial)
{
    return &g_array_index(group->calls, fc_job_call, serial);
}
