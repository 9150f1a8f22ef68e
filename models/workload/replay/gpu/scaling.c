/* Scales a traced job. Each new replica copies a recorded one, and the ranks keep their order: with
 * tensor parallelism of 8, 2 replicas and 4 stages, twice the ranks give each stage 4 replicas side
 * by side. A data-parallel group takes in all the copies of its members, and any other is repeated.
 */
#include "models/workload/replay/gpu/scaling.h"

#include "models/workload/replay/gpu/parallelism.h"

/* These follow from the largest growing group of only some ranks, if its members are evenly spaced.
 * Otherwise every rank counts as a replica, and the job is repeated as a whole. */
static fc_replicas find_replicas(const fc_gpu_job *recorded, const bool *growing)
{
    const GArray *largest = NULL;
    for (int i = 0; i < (int)recorded->groups->len; i++) {
        const GArray *members = fc_gpu_job_group(recorded, i)->members;
        if (growing[i] && members->len > 1 && (int)members->len < recorded->ranks &&
            (!largest || members->len > largest->len))
            largest = members;
    }
    if (!largest)
        return recorded->recorded_replicas;
    fc_replicas found = {fc_rank_at(largest, 1) - fc_rank_at(largest, 0), (int)largest->len};
    bool is_even = recorded->ranks % ((int64_t)found.stride * found.count) == 0 &&
                   fc_rank_at(largest, 0) / found.stride % found.count == 0;
    for (int i = 1; i < found.count; i++)
        is_even &= fc_rank_at(largest, i) - fc_rank_at(largest, i - 1) == found.stride;
    return is_even ? found : recorded->recorded_replicas;
}

/* Ranks are added in ascending order, so the members are too. */
static void join_groups(fc_gpu_job *job, const fc_gpu_job *recorded, const bool *growing,
                        GHashTable *numbers, int rank)
{
    int original = fc_gpu_job_original(job, rank),
        copy = rank / job->recorded_replicas.stride % job->replicas / job->recorded_replicas.count;
    fc_gpu_job_assign(job, rank, recorded->graphs[original]);
    for (guint i = 0; i < job->graphs[rank]->groups->len; i++) {
        int source = recorded->groups_of[original][i];
        if (source == FC_NO_GROUP)
            continue;
        void *key = GSIZE_TO_POINTER((size_t)(growing[source] ? 0 : copy) * recorded->groups->len +
                                     source),
             *number = NULL;
        if (!g_hash_table_lookup_extended(numbers, key, NULL, &number)) {
            const fc_job_group *group = fc_gpu_job_group(recorded, source);
            number = GINT_TO_POINTER(fc_gpu_job_add_group(
                job, (fc_job_group){fc_ranks_in_steps(0, 1, 0), g_array_ref(group->calls),
                                    group->graph, group->index, NULL}));
            g_hash_table_insert(numbers, key, number);
        }
        job->groups_of[rank][i] = GPOINTER_TO_INT(number);
        g_array_append_val(fc_gpu_job_group(job, GPOINTER_TO_INT(number))->members, rank);
    }
}

/* Whether each rank has all its peers, and each group that does not grow has all its members. */
static bool is_whole(const fc_gpu_job *job, const fc_gpu_job *recorded, const bool *growing)
{
    for (int rank = 0; rank < job->ranks; rank++) {
        const fc_rank_graph *graph = job->graphs[rank];
        for (guint i = 0; i < graph->groups->len; i++) {
            int source = recorded->groups_of[fc_gpu_job_original(job, rank)][i];
            if (source != FC_NO_GROUP && !growing[source] &&
                fc_gpu_job_group(job, job->groups_of[rank][i])->members->len !=
                    fc_gpu_job_group(recorded, source)->members->len)
                return false;
        }
        for (guint i = 0; i < graph->messages->len; i++)
            if (fc_gpu_job_peer(job, rank, fc_graph_message_at(graph, i)) < 0)
                return false;
    }
    return true;
}

static void warn_of_unused_files(fc_diagnostics *diagnostics, const fc_gpu_trace *trace,
                                 const fc_gpu_job *job)
{
    g_autofree bool *is_used = g_new0(bool, trace->world);
    for (int rank = 0; rank < job->ranks; rank++)
        is_used[job->graphs[rank]->rank] = true;
    g_autoptr(GArray) unused = fc_ranks_in_steps(0, 1, 0);
    for (int rank = 0; rank < trace->world; rank++)
        if (!is_used[rank] && fc_gpu_trace_has_file(trace, rank))
            g_array_append_val(unused, rank);
    if (unused->len == 0)
        return;
    g_autofree char *ranks = fc_ranks_text(unused);
    fc_warn(diagnostics, trace->at,
            "the smaller job leaves out the %s %s, and with that any waiting for %s",
            unused->len > 1 ? "files of ranks" : "file of rank", ranks,
            unused->len > 1 ? "those ranks" : "that rank");
}

fc_gpu_job *fc_gpu_job_scaled(fc_diagnostics *diagnostics, const fc_gpu_trace *trace,
                              const fc_gpu_job *recorded, const fc_value *choice, int ranks)
{
    g_autofree bool *growing = fc_find_growing_groups(diagnostics, trace, recorded, choice);
    fc_replicas replicas = find_replicas(recorded, growing);
    int each = recorded->ranks / replicas.count;
    if (ranks % each != 0)
        fc_fail(diagnostics, trace->at,
                "one replica of this job has %d ranks, so give a multiple of that, and not %d",
                each, ranks);
    fc_gpu_job_check_size(diagnostics, trace, ranks);
    if (!fc_is_ok(diagnostics))
        return NULL;
    g_autoptr(fc_gpu_job) job = fc_gpu_job_new(ranks);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    job->recorded_replicas = replicas;
    job->replicas = ranks / each;
    for (int rank = 0; rank < ranks; rank++)
        join_groups(job, recorded, growing, numbers, rank);
    if (!is_whole(job, recorded, growing))
        fc_fail(diagnostics, trace->at,
                "%d ranks would split a group or a pipeline that is not data-parallel; give a "
                "multiple of %d",
                ranks, recorded->ranks);
    if (!fc_is_ok(diagnostics))
        return NULL;
    warn_of_unused_files(diagnostics, trace, job);
    return g_steal_pointer(&job);
}
