/* Estimates the work of a program of routines. Every replica of a model is counted, since which of
 * them are alike shows only on the fabric. */
#include "models/runtime/estimate/shortcuts.h"
#include "models/runtime/tracks/state.h"

/* What a rank keeps in a run that condenses calls, mostly its claims on links; as measured. */
enum { CLAIM_BYTES_OF_RANK = 2000 };

/* The messages outside calls, of all a track's members in one step. */
static fc_work work_of_track(const fc_track *track)
{
    double sends = 0, bytes = 0, unfinished = 0, in_flight = 0;
    for (guint i = 0; i < track->tasks->len; i++) {
        const fc_track_task *task = &g_array_index(track->tasks, fc_track_task, i);
        unfinished = MIN(unfinished, task->beside);
        if (task->kind != FC_TRACK_SEND)
            continue;
        sends++;
        bytes += (double)task->bytes;
        unfinished++;
        in_flight = MAX(in_flight, unfinished);
    }
    fc_work work = fc_work_of_messages(sends * track->members, bytes * track->members,
                                       in_flight * track->members);
    work.state_bytes = (double)track->tasks->len * sizeof(fc_track_task) +
                       (double)track->members * sizeof(fc_track_state);
    return work;
}

/* Only some of a site's groups may use it, such as those of one pipeline stage. Skipping and
 * folding happen only in rehearsals, since the run itself computes between its calls. */
static fc_work work_of_site(const fc_call_site *site, int steps, fc_shortcuts allowed)
{
    const fc_grouping *grouping = site->request.grouping;
    g_autoptr(GHashTable) groups = g_hash_table_new(NULL, NULL); /* how many make each call */
    double members = 0;
    for (int i = 0; i < grouping->count; i++) {
        members += grouping->groups[i].size;
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(groups, site->prepared[i]));
        g_hash_table_insert(groups, site->prepared[i], GUINT_TO_POINTER(count + 1));
    }
    if (!site->is_condensed || !allowed.condenses)
        allowed = (fc_shortcuts){0};
    fc_work work = {0};
    for (int i = 0; i < grouping->count; i++) {
        fc_prepared_call *call = site->prepared[i];
        double count = GPOINTER_TO_UINT(g_hash_table_lookup(groups, call));
        if (!call || !g_hash_table_remove(groups, call))
            continue;
        fc_work own = fc_work_of_prepared(call, count * site->uses / site->calls_of_track / members,
                                          (double)site->calls_of_track * steps, allowed);
        if (allowed.condenses)
            fc_work_add_after(&work, own, 1);
        else
            fc_work_add_beside(&work, own);
    }
    return work;
}

static fc_work work_of_job(const fc_job_state *job, fc_shortcuts allowed)
{
    const fc_routine *routine = job->routine;
    fc_work step = {0}, work = {0};
    for (guint i = 0; i < routine->all_tracks->len; i++)
        fc_work_add_beside(&step, work_of_track(routine->all_tracks->pdata[i]));
    fc_work_add_after(&work, step, routine->steps);
    for (guint i = 0; i < job->sites->len; i++)
        fc_work_add_after(&work, work_of_site(job->sites->pdata[i], routine->steps, allowed), 1);
    return work;
}

fc_work fc_routines_estimate(fc_program *program, fc_shortcuts allowed)
{
    const fc_routines *self = (const fc_routines *)program;
    bool condenses = program->bind && allowed.condenses;
    fc_work work = {.state_bytes =
                        (double)program->ranks *
                        (double)(sizeof(fc_member_state) + (condenses ? CLAIM_BYTES_OF_RANK : 0))};
    for (guint i = 0; i < self->routines->len; i++)
        fc_work_add_beside(&work, work_of_job(&self->jobs[i], allowed));
    return work;
}
