/* Gives the tasks of a stored graph as their dependencies are met. */
#include "models/runtime/sources/schedule.h"

typedef struct {
    uint32_t first, end; /* its tasks in the schedule */
    uint32_t next;       /* where the search for tasks without predecessors goes on */
    uint32_t given;      /* how many `next` has handed out */
} rank_tasks;

typedef struct {
    fc_source source;
    fc_schedule *schedule;
    fc_scheduled_task *tasks;
    fc_dependency *dependencies; /* ordered by `before` */
    rank_tasks *ranks;
    /* For each task: */
    uint32_t *first_dependency;
    uint32_t *predecessors, *met; /* how many it has, and how many of those are no longer awaited */
    fc_ticks *ready;              /* when the latest of those was met */
    /* The tasks that the last notification made ready. They all belong to the rank that is asked
     * next, so one queue serves all ranks. */
    GArray *released;
    guint next_released;
    uint64_t finished;
} schedule_source;

fc_schedule *fc_schedule_new(const char *file)
{
    fc_schedule *schedule = g_new(fc_schedule, 1);
    *schedule = (fc_schedule){.file = g_intern_string(file),
                              .tasks = g_array_new(FALSE, FALSE, sizeof(fc_scheduled_task)),
                              .dependencies = g_array_new(FALSE, FALSE, sizeof(fc_dependency)),
                              .labels = g_string_chunk_new(4096)};
    return schedule;
}

void fc_schedule_free(fc_schedule *schedule)
{
    g_array_unref(schedule->tasks);
    g_array_unref(schedule->dependencies);
    g_string_chunk_free(schedule->labels);
    g_free(schedule);
}

uint32_t fc_schedule_add(fc_schedule *schedule, fc_scheduled_task task, uint32_t after)
{
    uint32_t index = task.task.id = task.task.place = schedule->tasks->len;
    g_array_append_val(schedule->tasks, task);
    fc_dependency dependency = {.before = after, .after = index};
    if (after != FC_NO_TASK)
        g_array_append_val(schedule->dependencies, dependency);
    return index;
}

static uint32_t take_ready_task(schedule_source *self, rank_tasks *own)
{
    for (; own->next < own->end; own->next++)
        if (self->predecessors[own->next] == 0)
            return own->next++;
    if (self->next_released == self->released->len)
        return FC_NO_TASK;
    uint32_t index = g_array_index(self->released, uint32_t, self->next_released++);
    if (self->next_released == self->released->len)
        self->next_released = self->released->len = 0;
    g_assert(index >= own->first && index < own->end);
    return index;
}

static void next(fc_source *source, int rank, fc_ticks now G_GNUC_UNUSED, fc_task *task,
                 fc_task_details *details)
{
    schedule_source *self = (schedule_source *)source;
    rank_tasks *own = &self->ranks[rank];
    uint32_t index = take_ready_task(self, own);
    if (index == FC_NO_TASK) {
        *task =
            (fc_task){.kind = own->given < own->end - own->first ? FC_TASK_WAIT_ANY : FC_TASK_END};
        return;
    }
    own->given++;
    *task = self->tasks[index].task;
    details->ready = self->ready[index];
}

static void notify(fc_source *source, uint32_t id, bool has_finished, fc_ticks time)
{
    schedule_source *self = (schedule_source *)source;
    self->finished += has_finished;
    for (uint32_t i = self->first_dependency[id]; i < self->first_dependency[id + 1]; i++) {
        uint32_t after = self->dependencies[i].after;
        if (self->dependencies[i].on_start == has_finished)
            continue;
        self->ready[after] = MAX(self->ready[after], time);
        if (++self->met[after] == self->predecessors[after])
            g_array_append_val(self->released, after);
    }
}

static void restart(fc_source *source, int rank)
{
    schedule_source *self = (schedule_source *)source;
    rank_tasks *own = &self->ranks[rank];
    memset(self->met + own->first, 0, (own->end - own->first) * sizeof *self->met);
    self->finished -= own->given;
    own->next = own->first;
    own->given = 0;
}

static double progress(const fc_source *source, double of_calls G_GNUC_UNUSED)
{
    const schedule_source *self = (const schedule_source *)source;
    return (double)self->finished / (self->schedule->tasks->len + 1.0);
}

static char *locate(const fc_source *source, int rank G_GNUC_UNUSED, uint32_t place)
{
    const schedule_source *self = (const schedule_source *)source;
    const fc_scheduled_task *task = &self->tasks[place];
    return g_strdup_printf("%s%s%s:%d", task->label ? task->label : "", task->label ? ", " : "",
                           self->schedule->file, task->line);
}

/* Counts the messages outside calls, and takes each rank to have one in flight. */
static fc_work estimate(fc_source *source, fc_shortcuts allowed G_GNUC_UNUSED)
{
    const fc_schedule *schedule = ((const schedule_source *)source)->schedule;
    double sends = 0, bytes = 0;
    for (guint i = 0; i < schedule->tasks->len; i++) {
        const fc_task *task = &g_array_index(schedule->tasks, fc_scheduled_task, i).task;
        sends += task->kind == FC_TASK_SEND;
        bytes += task->kind == FC_TASK_SEND ? (double)task->bytes : 0;
    }
    fc_work work = fc_work_of_messages(sends, bytes, MIN(sends, schedule->ranks));
    work.state_bytes = (double)schedule->tasks->len * sizeof(fc_scheduled_task) +
                       (double)schedule->dependencies->len * sizeof(fc_dependency);
    return work;
}

static void free_source(fc_source *source)
{
    schedule_source *self = (schedule_source *)source;
    g_ptr_array_unref(source->communicators);
    fc_schedule_free(self->schedule);
    g_array_unref(self->released);
    g_free(self->ranks);
    g_free(self->first_dependency);
    g_free(self->predecessors);
    g_free(self->met);
    g_free(self->ready);
    g_free(self);
}

static int compare_dependencies(const void *left, const void *right)
{
    uint32_t a = ((const fc_dependency *)left)->before, b = ((const fc_dependency *)right)->before;
    return (a > b) - (a < b);
}

static void index_dependencies(schedule_source *self)
{
    const fc_schedule *schedule = self->schedule;
    g_array_sort(schedule->dependencies, compare_dependencies);
    self->dependencies = (fc_dependency *)(void *)schedule->dependencies->data;
    for (guint i = 0; i < schedule->dependencies->len; i++) {
        fc_dependency dependency = self->dependencies[i];
        self->first_dependency[dependency.before + 1]++;
        self->predecessors[dependency.after]++;
        g_assert(!dependency.on_start || self->tasks[dependency.before].task.kind != FC_TASK_CALL);
        if (dependency.on_start)
            self->tasks[dependency.before].task.flags |= FC_TASK_NOTIFY_START;
    }
    for (uint32_t i = 0; i < schedule->tasks->len; i++)
        self->first_dependency[i + 1] += self->first_dependency[i];
}

static void index_tasks(schedule_source *self)
{
    fc_source *source = &self->source;
    for (uint32_t i = 0; i < self->schedule->tasks->len; i++) {
        const fc_task *task = &self->tasks[i].task;
        rank_tasks *own = &self->ranks[self->tasks[i].rank];
        if (own->end == 0)
            own->first = own->next = i;
        own->end = i + 1;
        if (task->kind == FC_TASK_CALL)
            continue;
        source->cpus = MAX(source->cpus, task->stream + 1);
        source->nics = MAX(source->nics, task->nic + 1);
        source->any_source |= task->kind == FC_TASK_RECV && task->peer == FC_ANY_SOURCE;
    }
}

static void prepare(fc_source *source, fc_calls *calls)
{
    const schedule_source *self = (const schedule_source *)source;
    for (uint32_t i = 0; i < self->schedule->tasks->len; i++) {
        const fc_task *task = &self->tasks[i].task;
        if (task->kind == FC_TASK_CALL)
            fc_calls_prepare(
                calls, fc_source_communicator(source, task->communicator), task->stream,
                &(fc_call_request){
                    .collective = task->collective, .root = task->peer, .bytes = task->bytes},
                false);
    }
}

/* Every task that is still `waiting` has a predecessor that is too, so following them loops. */
static void report_cycle(const schedule_source *self, const uint32_t *waiting, GError **error)
{
    enum { MOST_NAMED = 12 };
    uint32_t count = self->schedule->tasks->len, at = 0;
    g_autofree uint32_t *blocker = g_new0(uint32_t, count);
    for (guint i = 0; i < self->schedule->dependencies->len; i++)
        if (waiting[self->dependencies[i].before]) {
            at = self->dependencies[i].after;
            blocker[at] = self->dependencies[i].before;
        }
    for (uint32_t i = 0; i < count; i++)
        at = blocker[at];
    g_autoptr(GString) chain = g_string_new(self->tasks[at].label);
    uint32_t task = at;
    for (int named = 0; named < MOST_NAMED && (named == 0 || task != at); named++) {
        task = blocker[task];
        g_string_append_printf(chain, "%s waits for %s", named ? ", which" : "",
                               self->tasks[task].label);
    }
    g_set_error(error, FC_ERROR, FC_ERROR_STUCK,
                "%s:%d:1: deadlock: the dependencies of rank %d form a cycle: %s%s",
                self->schedule->file, self->tasks[at].line, self->tasks[at].rank, chain->str,
                task == at ? "" : ", and so on");
}

/* A topological sort reaches every task unless some are in a cycle. */
static bool check_order(const schedule_source *self, GError **error)
{
    uint32_t count = self->schedule->tasks->len, ordered = 0;
    g_autofree uint32_t *waiting = g_memdup2(self->predecessors, (count + 1) * sizeof *waiting);
    g_autofree uint32_t *order = g_new(uint32_t, count + 1);
    for (uint32_t i = 0; i < count; i++)
        if (waiting[i] == 0)
            order[ordered++] = i;
    for (uint32_t i = 0; i < ordered; i++)
        for (uint32_t j = self->first_dependency[order[i]];
             j < self->first_dependency[order[i] + 1]; j++)
            if (--waiting[self->dependencies[j].after] == 0)
                order[ordered++] = self->dependencies[j].after;
    if (ordered < count)
        report_cycle(self, waiting, error);
    return ordered == count;
}

fc_source *fc_schedule_source(fc_schedule *schedule, GError **error)
{
    uint32_t count = schedule->tasks->len;
    schedule_source *self = g_new(schedule_source, 1);
    *self = (schedule_source){.source = {.communicators = fc_communicators_new(schedule->ranks),
                                         .prepare = prepare,
                                         .estimate = estimate,
                                         .next = next,
                                         .notify = notify,
                                         .restart = restart,
                                         .locate = locate,
                                         .progress = progress,
                                         .free = free_source},
                              .schedule = schedule,
                              .tasks = (fc_scheduled_task *)(void *)schedule->tasks->data,
                              .ranks = g_new0(rank_tasks, schedule->ranks),
                              .first_dependency = g_new0(uint32_t, count + 1),
                              .predecessors = g_new0(uint32_t, count + 1),
                              .met = g_new0(uint32_t, count + 1),
                              .ready = g_new0(fc_ticks, count + 1),
                              .released = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    g_autoptr(fc_source) source = &self->source;
    index_tasks(self);
    index_dependencies(self);
    return check_order(self, error) ? g_steal_pointer(&source) : NULL;
}
