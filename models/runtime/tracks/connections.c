/* Who sends to whom in a job, from its tracks and the plans of its calls. */
#include "base/hash.h"
#include "models/runtime/tracks/state.h"

static int peer_of(const fc_routine *routine, int member, const fc_track_task *task)
{
    if (task->to_partner)
        return member +
               (member < routine->workers ? routine->first_partner : -routine->first_partner);
    return task->relative ? (member + task->peer + routine->workers) % routine->workers
                          : task->peer;
}

void fc_routines_address(const fc_job_state *job, int member, const fc_track_task *task, fc_op *op)
{
    op->peer = job->ranks[peer_of(job->routine, member, task)];
    op->tag = task->tag;
    op->channel = (uint8_t)(UINT8_MAX - task->connection); /* apart from those of calls */
    op->profile = job->profile;
    op->flags = job->routine->relayed ? FC_OP_RELAYED : 0;
}

/* The sends of a track that differ in their peer, connection or size. */
static GPtrArray *distinct_sends(const fc_track *track)
{
    GPtrArray *sends = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < track->tasks->len; i++) {
        fc_track_task *task = &g_array_index(track->tasks, fc_track_task, i);
        uint64_t key = fc_hash(fc_hash(task->bytes, task->peer),
                               task->connection << 2 | task->relative << 1 | task->to_partner);
        if (task->kind == FC_TRACK_SEND && g_hash_table_add(seen, GSIZE_TO_POINTER(key)))
            g_ptr_array_add(sends, task);
    }
    return sends;
}

static void visit_messages(const fc_job_state *job, fc_connection_visitor *visit, void *context)
{
    const fc_routine *routine = job->routine;
    g_autoptr(GHashTable) sends_of =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < routine->all_tracks->len; i++)
        g_hash_table_insert(sends_of, routine->all_tracks->pdata[i],
                            distinct_sends(routine->all_tracks->pdata[i]));
    for (int member = 0; member < (int)routine->locations->len; member++) {
        const GPtrArray *tracks = routine->tracks->pdata[member];
        for (guint i = 0; i < tracks->len; i++) {
            const GPtrArray *sends = g_hash_table_lookup(sends_of, tracks->pdata[i]);
            for (guint j = 0; sends && j < sends->len; j++) {
                const fc_track_task *task = sends->pdata[j];
                fc_op send = {.bytes = task->bytes, .rank = job->ranks[member]};
                fc_routines_address(job, member, task, &send);
                visit(context, &send, NULL);
            }
        }
    }
}

static void visit_call(const fc_call_site *site, int group, fc_connection_visitor *visit,
                       void *context)
{
    const fc_communicator *communicator = site->request.grouping->groups[group].communicator;
    const GArray *connections = fc_prepared_connections(site->prepared[group]);
    for (guint i = 0; i < connections->len; i++) {
        fc_op send = g_array_index(connections, fc_connection, i).send;
        if (MAX(send.rank, send.peer) >= communicator->size)
            continue;
        send.rank = fc_communicator_rank(communicator, send.rank);
        send.peer = fc_communicator_rank(communicator, send.peer);
        send.profile = fc_prepared_profile(site->prepared[group]);
        visit(context, &send, site);
    }
}

void fc_connections_visit(const fc_job_state *job, fc_connection_visitor *visit, void *context)
{
    visit_messages(job, visit, context);
    for (guint i = 0; i < job->sites->len; i++) {
        const fc_call_site *site = job->sites->pdata[i];
        for (int group = 0; group < site->request.grouping->count; group++)
            if (site->prepared[group] && fc_prepared_plan(site->prepared[group])->nodes > 1)
                visit_call(site, group, visit, context);
    }
}
