/* Estimates the work of replaying a GPU job. */
#include "models/runtime/estimate/shortcuts.h"
#include "models/workload/replay/gpu/run.h"

/* Equal calls, of all the groups that make them. */
typedef struct {
    fc_replayed_call call;
    double count;
} equal_calls;

static GArray *count_calls(const fc_gpu_run *self)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(equal_calls));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL); /* in that array, from 1 */
    for (int number = 0; number < (int)self->job->groups->len; number++) {
        const fc_replayed_call *calls = self->groups[number].calls;
        for (guint i = 0; calls && i < fc_gpu_job_group(self->job, number)->calls->len; i++) {
            guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, calls[i].prepared));
            if (!place) {
                place = g_array_append_vals(found, &(equal_calls){calls[i], 0}, 1)->len;
                g_hash_table_insert(places, calls[i].prepared, GUINT_TO_POINTER(place));
            }
            g_array_index(found, equal_calls, place - 1).count++;
        }
    }
    return found;
}

/* Messages outside calls are left out, since a trace's limit on tasks keeps them few. Skipping and
 * folding happen only in rehearsals. */
fc_work fc_gpu_run_estimate(fc_program *program, fc_shortcuts allowed)
{
    const fc_gpu_run *self = (const fc_gpu_run *)program;
    fc_work work = {0};
    g_autoptr(GArray) calls = count_calls(self);
    for (guint i = 0; i < calls->len; i++) {
        equal_calls own = g_array_index(calls, equal_calls, i);
        double times = own.call.site->condensed.calls,
               groups = MIN(own.count / times, (double)program->ranks /
                                                   fc_prepared_plan(own.call.prepared)->call.ranks);
        bool is_condensed = own.call.site->is_condensed && allowed.condenses;
        fc_work_add_after(&work,
                          fc_work_of_prepared(own.call.prepared, groups, own.count / groups,
                                              is_condensed ? allowed : (fc_shortcuts){0}),
                          1);
    }
    size_t node_bytes = sizeof(uint32_t) + (program->bind ? sizeof(fc_ticks) : 0);
    for (int rank = 0; rank < program->ranks; rank++)
        work.state_bytes +=
            (double)(sizeof(fc_replayed_rank) + self->job->graphs[rank]->nodes->len * node_bytes);
    return work;
}
