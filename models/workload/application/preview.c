/* Estimates the work of a script or a trace from the tasks of one of its ranks, which stands for
 * all. Calls of about the same size are planned once. */
#include "models/workload/application/preview.h"

#include "base/hash.h"
#include "models/runtime/estimate/shortcuts.h"

/* With fewer ranks, going through one of them twice would add noticeably to the run. */
enum { LEAST_RANKS = 64 };

/* The calls of one collective and algorithm on groups of one size, whose sizes are within a factor
 * of two. */
typedef struct {
    fc_plan *plan; /* of the first; NULL if it cannot be planned, which the run will report */
    double times;
} similar_calls;

typedef struct {
    const fc_choice *choice;
    fc_platform platform; /* a copy that notes nothing of what is used */
    const fc_location *locations;
    GArray *calls;      /* of similar_calls */
    GHashTable *places; /* in that array, from 1 */
    double sends, bytes, unfinished, in_flight;
} preview;

static fc_plan *plan_call(const preview *self, const fc_task *task, const fc_value *algorithm,
                          const fc_communicator *among)
{
    g_auto(fc_diagnostics) quiet = {0};
    fc_call_request request = {.collective = task->collective,
                               .root = task->peer,
                               .bytes = MAX(task->bytes, task->flags & FC_TASK_UNEVEN ? 1 : 0),
                               .algorithm = algorithm};
    int *members = among->members ? g_memdup2(among->members, among->size * sizeof(int)) : NULL;
    return fc_plan_new(&quiet, &request, &self->platform, self->locations, members, among->size, 0);
}

static void count_call(preview *self, const fc_task *task, const fc_task_details *details,
                       const fc_communicator *among)
{
    const fc_value *algorithm =
        details->algorithm ? details->algorithm : self->choice->named[task->collective];
    uint64_t name = algorithm && algorithm->text ? g_str_hash(algorithm->text) : 0;
    void *key = GSIZE_TO_POINTER(
        fc_hash(fc_hash(fc_hash(name, task->collective), among->size), g_bit_storage(task->bytes)));
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(self->places, key));
    if (!place) {
        similar_calls first = {plan_call(self, task, algorithm, among), 0};
        place = g_array_append_val(self->calls, first)->len;
        g_hash_table_insert(self->places, key, GUINT_TO_POINTER(place));
    }
    g_array_index(self->calls, similar_calls, place - 1).times++;
}

/* Sends count as being in flight together until the rank next waits for anything. */
static void count_task(void *context, const fc_task *task, const fc_task_details *details,
                       const fc_communicator *among)
{
    preview *self = context;
    if (task->kind == FC_TASK_CALL)
        count_call(self, task, details, among);
    if (task->kind == FC_TASK_SEND) {
        self->sends++;
        self->bytes += (double)task->bytes;
        self->unfinished++;
        self->in_flight = MAX(self->in_flight, self->unfinished);
    }
    if (task->flags & FC_TASK_BLOCKING ||
        (task->kind != FC_TASK_SEND && task->kind != FC_TASK_RECV))
        self->unfinished = 0;
}

/* The rank is neither the first, the middle nor the last, which often serve all the others. */
fc_work fc_preview_work(fc_source *source, const fc_choice *choice, const fc_platform *platform,
                        const fc_location *locations, fc_shortcuts allowed)
{
    int ranks = fc_source_ranks(source);
    if (ranks < LEAST_RANKS)
        return (fc_work){0};
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(similar_calls));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    preview self = {choice, *platform, locations, .calls = calls, .places = places};
    self.platform.usage = NULL;
    source->preview(source, ranks / 8 * 5 + 3, count_task, &self);
    fc_work work =
        fc_work_of_messages(self.sends * ranks, self.bytes * ranks, self.in_flight * ranks);
    for (guint i = 0; i < calls->len; i++) {
        similar_calls own = g_array_index(calls, similar_calls, i);
        if (!own.plan)
            continue;
        fc_work_add_after(&work,
                          fc_work_of_calls(own.plan, fc_plan_sample(own.plan),
                                           (double)ranks / own.plan->call.ranks, own.times,
                                           allowed),
                          1);
        fc_plan_free(own.plan);
    }
    return work;
}
