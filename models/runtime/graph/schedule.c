/* Runs a stored graph of operations. */
#include "models/runtime/graph/schedule.h"

typedef struct {
    fc_program program;
    fc_schedule *schedule;
    fc_scheduled_task *tasks;
    fc_dependency *dependencies; /* ordered by `before` */
    uint32_t *first_dependency;  /* of each task */
    uint32_t *waiting;           /* how many each task still waits for */
    uint32_t *first_task;        /* of each rank */
    uint32_t finished;
} replay;

fc_schedule *fc_schedule_new(const char *source)
{
    fc_schedule *schedule = g_new(fc_schedule, 1);
    *schedule = (fc_schedule){
        g_intern_string(source), 0, g_array_new(FALSE, FALSE, sizeof(fc_scheduled_task)),
        g_array_new(FALSE, FALSE, sizeof(fc_dependency)), g_string_chunk_new(4096)};
    return schedule;
}

void fc_schedule_free(fc_schedule *schedule)
{
    g_array_unref(schedule->tasks);
    g_array_unref(schedule->dependencies);
    g_string_chunk_free(schedule->labels);
    g_free(schedule);
}

uint32_t fc_schedule_add(fc_schedule *schedule, fc_op op, const char *label, uint32_t after)
{
    op.token = schedule->tasks->len;
    fc_scheduled_task task = {op, label, 0};
    g_array_append_val(schedule->tasks, task);
    fc_dependency dependency = {.before = after, .after = op.token};
    if (after != FC_NO_TASK)
        g_array_append_val(schedule->dependencies, dependency);
    return op.token;
}

static void start(fc_program *program, int rank, fc_ops *ready)
{
    const replay *self = (const replay *)program;
    for (uint32_t i = self->first_task[rank];
         i < self->schedule->tasks->len && self->tasks[i].op.rank == rank; i++)
        if (self->waiting[i] == 0)
            fc_ops_add(ready, self->tasks[i].op);
}

static void release(replay *self, uint32_t task, bool on_start, fc_ticks time, fc_ops *ready)
{
    for (uint32_t i = self->first_dependency[task]; i < self->first_dependency[task + 1]; i++) {
        if (self->dependencies[i].on_start != on_start)
            continue;
        fc_op *after = &self->tasks[self->dependencies[i].after].op;
        after->ready = MAX(after->ready, time);
        if (--self->waiting[after->token] == 0)
            fc_ops_add(ready, *after);
    }
}

static void started(fc_program *program, const fc_op *op, fc_ticks time, fc_ops *ready)
{
    release((replay *)program, op->token, true, time, ready);
}

static void finished(fc_program *program, const fc_op *op, fc_ticks time, fc_ops *ready)
{
    ((replay *)program)->finished++;
    release((replay *)program, op->token, false, time, ready);
}

static double progress(const fc_program *program)
{
    const replay *self = (const replay *)program;
    return self->finished / (self->schedule->tasks->len + 1.0);
}

static char *locate(const fc_program *program, const fc_op *op)
{
    const replay *self = (const replay *)program;
    const fc_scheduled_task *task = &self->tasks[op->token];
    return g_strdup_printf("%s%s%s:%d", task->label ? task->label : "", task->label ? ", " : "",
                           self->schedule->source, task->line);
}

static void free_replay(fc_program *program)
{
    replay *self = (replay *)program;
    fc_schedule_free(self->schedule);
    g_free(self->first_dependency);
    g_free(self->waiting);
    g_free(self->first_task);
    g_free(self);
}

static int compare_dependencies(const void *left, const void *right)
{
    uint32_t a = ((const fc_dependency *)left)->before, b = ((const fc_dependency *)right)->before;
    return (a > b) - (a < b);
}

static void index_schedule(replay *self)
{
    fc_schedule *schedule = self->schedule;
    uint32_t count = schedule->tasks->len;
    g_array_sort(schedule->dependencies, compare_dependencies);
    self->tasks = (fc_scheduled_task *)(void *)schedule->tasks->data;
    self->dependencies = (fc_dependency *)(void *)schedule->dependencies->data;
    self->first_dependency = g_new0(uint32_t, count + 1);
    self->waiting = g_new0(uint32_t, count + 1);
    self->first_task = g_new0(uint32_t, schedule->ranks);
    for (guint i = 0; i < schedule->dependencies->len; i++) {
        fc_dependency dependency = self->dependencies[i];
        self->first_dependency[dependency.before + 1]++;
        self->waiting[dependency.after]++;
        if (dependency.on_start)
            self->tasks[dependency.before].op.flags |= FC_OP_TELL_START;
    }
    for (uint32_t i = 0; i < count; i++) {
        const fc_op *op = &self->tasks[i].op;
        self->first_dependency[i + 1] += self->first_dependency[i];
        if (i == 0 || op->rank != self->tasks[i - 1].op.rank)
            self->first_task[op->rank] = i;
        self->program.cpus = MAX(self->program.cpus, op->cpu + 1);
        self->program.nics = MAX(self->program.nics, op->nic + 1);
        self->program.any_source |= op->kind == FC_OP_RECV && op->peer == FC_ANY_SOURCE;
    }
}

/* Every task that is still `waiting` has a predecessor that is too, so following them loops. */
static void report_cycle(const replay *self, const uint32_t *waiting, GError **error)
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
                self->schedule->source, self->tasks[at].line, self->tasks[at].op.rank, chain->str,
                task == at ? "" : ", and so on");
}

static bool check_order(const replay *self, GError **error)
{
    uint32_t count = self->schedule->tasks->len, ordered = 0;
    g_autofree uint32_t *waiting = g_memdup2(self->waiting, (count + 1) * sizeof *waiting);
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

fc_program *fc_schedule_program(fc_schedule *schedule, GError **error)
{
    replay *self = g_new0(replay, 1);
    self->program = (fc_program){.ranks = schedule->ranks,
                                 .cpus = 1,
                                 .nics = 1,
                                 .start = start,
                                 .started = started,
                                 .finished = finished,
                                 .locate = locate,
                                 .progress = progress,
                                 .free = free_replay};
    self->schedule = schedule;
    index_schedule(self);
    if (check_order(self, error))
        return &self->program;
    free_replay(&self->program);
    return NULL;
}
