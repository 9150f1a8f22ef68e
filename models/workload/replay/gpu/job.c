/* Lays out the recorded job: chooses a graph for each rank that has no file, and makes the groups.
 *
 * A stand-in's groups have the shapes of those in its graph, shifted so that they tile the ranks.
 * If rank 0 is in the group {0, 8}, a stand-in at rank 3 is in {3, 11}. */
#include "models/workload/replay/gpu/job.h"

#include "base/hash.h"
#include "base/limits.h"
#include "models/workload/replay/gpu/matching.h"

static void free_group(void *memory)
{
    fc_job_group *group = memory;
    g_array_unref(group->members);
    g_array_unref(group->calls);
    g_array_unref(group->filed);
    g_free(group);
}

fc_gpu_job *fc_gpu_job_new(int ranks)
{
    fc_gpu_job *self = g_new(fc_gpu_job, 1);
    *self = (fc_gpu_job){ranks,
                         g_new0(const fc_rank_graph *, ranks),
                         g_new0(int *, ranks),
                         g_ptr_array_new_with_free_func(free_group),
                         {1, ranks},
                         ranks};
    return self;
}

void fc_gpu_job_free(fc_gpu_job *self)
{
    for (int rank = 0; rank < self->ranks; rank++)
        g_free(self->groups_of[rank]);
    g_ptr_array_unref(self->groups);
    g_free(self->groups_of);
    g_free(self->graphs);
    g_free(self);
}

void fc_gpu_job_assign(fc_gpu_job *self, int rank, const fc_rank_graph *graph)
{
    self->graphs[rank] = graph;
    self->groups_of[rank] = g_new(int, graph->groups->len);
    for (guint i = 0; i < graph->groups->len; i++)
        self->groups_of[rank][i] = FC_NO_GROUP;
}

int fc_gpu_job_add_group(fc_gpu_job *self, fc_job_group group)
{
    group.filed = g_array_new(FALSE, FALSE, sizeof(fc_filed_member));
    g_ptr_array_add(self->groups, g_memdup2(&group, sizeof group));
    return (int)self->groups->len - 1;
}

/* A rank is low + stride * (replica + replicas * high). */
int fc_gpu_job_original(const fc_gpu_job *self, int rank)
{
    int stride = self->recorded_replicas.stride, count = self->recorded_replicas.count;
    return rank % stride + stride * (rank / stride % self->replicas % count +
                                     count * (rank / stride / self->replicas));
}

int fc_gpu_job_copy_beside(const fc_gpu_job *self, int rank, int original)
{
    int stride = self->recorded_replicas.stride, count = self->recorded_replicas.count,
        replica = rank / stride % self->replicas / count * count + original / stride % count;
    return replica < self->replicas
               ? original % stride +
                     stride * (replica + self->replicas * (original / stride / count))
               : -1;
}

int fc_gpu_job_peer(const fc_gpu_job *self, int rank, const fc_traced_message *message)
{
    int original = fc_gpu_job_original(self, rank) + message->peer - self->graphs[rank]->rank,
        peer = original < 0 ? -1 : fc_gpu_job_copy_beside(self, rank, original);
    return peer >= 0 && peer < self->ranks && self->graphs[peer]->rank == message->peer ? peer : -1;
}

/* The files of the first few ranks, such as those of one node, repeat. Otherwise a file stands for
 * the ranks up to the next file, which suits a file for each stage of a pipeline. */
static void assign_graphs(fc_gpu_job *self, const fc_gpu_trace *trace)
{
    int files = (int)trace->graphs->len;
    bool repeats =
        fc_gpu_trace_graph(trace, files - 1)->rank == files - 1 && trace->world % files == 0;
    for (int rank = 0, below = 0; rank < self->ranks; rank++) {
        below += below + 1 < files && fc_gpu_trace_graph(trace, below + 1)->rank == rank;
        fc_gpu_job_assign(self, rank, fc_gpu_trace_graph(trace, repeats ? rank % files : below));
    }
}

/* Shifts the group to start at `first`, if all those ranks exist and are free. */
static void place_tile(const GArray *members, int first, int world, int *firsts)
{
    int shift = first - fc_rank_at(members, 0);
    for (guint i = 0; i < members->len; i++)
        if (fc_rank_at(members, i) + shift >= world || firsts[fc_rank_at(members, i) + shift] >= 0)
            return;
    for (guint i = 0; i < members->len; i++)
        firsts[fc_rank_at(members, i) + shift] = first;
}

/* For each rank, the first member of its tile, or -1. */
static int *tile(const GArray *members, int world)
{
    int *firsts = g_new0(int, world);
    for (int rank = 0; rank < world; rank++)
        firsts[rank] = -1;
    place_tile(members, fc_rank_at(members, 0), world, firsts);
    for (int rank = 0; rank < world; rank++)
        place_tile(members, rank, world, firsts);
    return firsts;
}

static uint64_t hash_shape(const GArray *members)
{
    uint64_t hash = 0;
    for (guint i = 0; i < members->len; i++)
        hash = fc_hash(hash, fc_rank_at(members, i) - fc_rank_at(members, 0));
    return hash;
}

typedef struct {
    fc_diagnostics *diagnostics;
    const fc_gpu_trace *trace;
    fc_gpu_job *job;
    GHashTable *numbers; /* from a group's shape and first member to its index in the job */
} layout;

/* Two groups with the same members are told apart by the order of their names, since the names
 * themselves differ between the tiles. */
static uint64_t identify(const fc_rank_graph *graph, int index)
{
    const fc_traced_group *own = fc_graph_group_at(graph, index);
    uint64_t shape = hash_shape(own->members), earlier = 0;
    for (int i = 0; i < (int)graph->groups->len; i++) {
        const fc_traced_group *other = fc_graph_group_at(graph, i);
        int order = strverscmp(fc_group_name(other), fc_group_name(own));
        earlier += other->calls->len > 0 && (order < 0 || (order == 0 && i < index)) &&
                   other->members->len == own->members->len &&
                   fc_rank_at(other->members, 0) == fc_rank_at(own->members, 0) &&
                   hash_shape(other->members) == shape;
    }
    return fc_hash(shape, earlier);
}

static int find_group(const layout *self, const fc_rank_graph *graph, int index, uint64_t identity,
                      int first)
{
    void *key = GSIZE_TO_POINTER(fc_hash(identity, first)), *number = NULL;
    if (g_hash_table_lookup_extended(self->numbers, key, NULL, &number))
        return GPOINTER_TO_INT(number);
    const fc_traced_group *own = fc_graph_group_at(graph, index);
    GArray *members = g_array_copy(own->members);
    for (guint i = 0; i < members->len; i++)
        g_array_index(members, int, i) += first - fc_rank_at(own->members, 0);
    int added = fc_gpu_job_add_group(
        self->job, (fc_job_group){members, fc_calls_of_member(graph, own), graph, index, NULL});
    g_hash_table_insert(self->numbers, key, GINT_TO_POINTER(added));
    return added;
}

/* Puts the ranks that follow one graph into the tiles of one of its groups. */
static void join_group(const layout *self, int file, int index)
{
    const fc_rank_graph *graph = fc_gpu_trace_graph(self->trace, file);
    const fc_traced_group *own = fc_graph_group_at(graph, index);
    bool has_stand_ins = (int)self->trace->graphs->len < self->job->ranks;
    g_autofree int *firsts = has_stand_ins ? tile(own->members, self->job->ranks) : NULL;
    uint64_t identity = identify(graph, index);
    int end = firsts ? self->job->ranks : graph->rank + 1, checked = FC_NO_GROUP;
    for (int rank = firsts ? 0 : graph->rank; rank < end && fc_is_ok(self->diagnostics); rank++) {
        int first = firsts ? firsts[rank] : fc_rank_at(own->members, 0);
        if (self->job->graphs[rank] != graph || first < 0)
            continue;
        int number = self->job->groups_of[rank][index] =
            find_group(self, graph, index, identity, first);
        fc_job_group *group = fc_gpu_job_group(self->job, number);
        if (group->graph != graph && number != checked)
            fc_match_calls(self->diagnostics, self->trace, group, graph, own);
        checked = number;
        if (rank == graph->rank)
            g_array_append_vals(group->filed, &(fc_filed_member){file, own}, 1);
    }
}

static void check_members(const layout *self, int number)
{
    const fc_job_group *group = fc_gpu_job_group(self->job, number);
    for (guint i = 0; i < group->members->len && fc_is_ok(self->diagnostics); i++) {
        int rank = fc_rank_at(group->members, i);
        const fc_rank_graph *graph = self->job->graphs[rank];
        bool has_joined = false;
        for (guint j = 0; j < graph->groups->len; j++)
            has_joined |= self->job->groups_of[rank][j] == number;
        if (has_joined)
            continue;
        g_autofree char *name = fc_group_text(fc_graph_group_at(group->graph, group->index));
        fc_fail(self->diagnostics, self->trace->at,
                "rank %d calls collectives on %s, but its peer, rank %d, %s", group->graph->rank,
                name, rank,
                graph->rank == rank ? "makes no call on that group"
                                    : "has no file, and the nearest file has no such group; give "
                                      "all the files, or one to stand for all");
    }
}

static void check_peers(const layout *self)
{
    for (int rank = 0; rank < self->job->ranks && fc_is_ok(self->diagnostics); rank++) {
        const fc_rank_graph *graph = self->job->graphs[rank];
        for (guint i = 0; i < graph->messages->len; i++)
            if (fc_gpu_job_peer(self->job, rank, fc_graph_message_at(graph, i)) < 0)
                fc_fail(self->diagnostics, self->trace->at,
                        "rank %d has no file, and no other rank's sends and receives fit it; give "
                        "all the files, or the first of each pipeline stage",
                        rank);
    }
}

fc_gpu_job *fc_gpu_job_recorded(fc_diagnostics *diagnostics, const fc_gpu_trace *trace)
{
    g_autoptr(fc_gpu_job) job = fc_gpu_job_new(trace->world);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    layout self = {diagnostics, trace, job, numbers};
    assign_graphs(job, trace);
    fc_gpu_job_check_size(diagnostics, trace, trace->world);
    for (int file = 0; file < (int)trace->graphs->len; file++)
        for (int i = 0;
             i < (int)fc_gpu_trace_graph(trace, file)->groups->len && fc_is_ok(diagnostics); i++)
            if (fc_graph_group_at(fc_gpu_trace_graph(trace, file), i)->calls->len > 0)
                join_group(&self, file, i);
    for (int i = 0; i < (int)job->groups->len && fc_is_ok(diagnostics); i++) {
        check_members(&self, i);
        fc_match_least_times(trace, fc_gpu_job_group(job, i));
    }
    fc_match_messages(diagnostics, trace);
    check_peers(&self);
    if (!fc_is_ok(diagnostics))
        return NULL;
    fc_match_clocks(trace, job);
    return g_steal_pointer(&job);
}

void fc_gpu_job_check_size(fc_diagnostics *diagnostics, const fc_gpu_trace *trace, int ranks)
{
    double nodes = 0;
    for (int file = 0; file < (int)trace->graphs->len; file++)
        nodes += fc_gpu_trace_graph(trace, file)->nodes->len;
    if (nodes / trace->graphs->len * ranks > FC_MAX_TRACE_TASKS)
        fc_fail(diagnostics, trace->at,
                "on %d ranks this trace is above the limit of 2^27 tasks; profile fewer steps, or "
                "use fewer ranks",
                ranks);
}
