/* Turns the lines of a time-independent trace into tasks, as SimGrid 3.32's replay reads them. It
 * also takes some that SimGrid writes and cannot read. */
#include <string.h>

#include "base/limits.h"
#include "base/names.h"
#include "models/workload/replay/simgrid_lines.h"

/* SimGrid writes UNDEFINED for a wildcard source and for the null process alike. */
enum {
    UNDEFINED = -333,
    ANY_TAG = -444,
    ANY_SOURCE = -555,
    NULL_PROCESS = -666,
    OF_COLLECTIVE = -777
};

/* The sizes of datatypes by SimGrid's codes, on 64-bit x86 Linux. */
static const uint8_t TYPE_BYTES[] = {8, 4,  1,  2, 8,  4,  1,  8,  1,  1,  2, 4,  8,  8,  16,
                                     4, 1,  1,  2, 4,  8,  1,  2,  4,  8,  8, 16, 32, 8,  8,
                                     8, 16, 16, 8, 8,  8,  16, 16, 4,  4,  8, 16, 8,  16, 16,
                                     4, 2,  4,  8, 16, 32, 1,  8,  16, 32, 0, 0,  1,  8,  8};

/* A trace has no ids for requests. A wait names one by its sender, receiver and tag. */
typedef struct {
    int from, to, tag;
} request_name;

struct fc_traced_rank {
    GHashTable *requests; /* for each request_name, a queue of task ids; NULL before the first */
    int under_way;
    uint32_t posted;
    int waited_for_any; /* how many of those a waitany has waited for */
    int type_bytes;     /* the datatype's size in lines that give none */
};

typedef struct {
    const char *name;
    void (*read)(fc_action_reader *self, fc_task task);
    fc_task_kind kind;
    fc_collective_id collective;
} action;

static int argument_count(const fc_action_reader *self)
{
    return (int)self->words->len - 2;
}

static double number_at(fc_action_reader *self, int index, double least, double most)
{
    const char *word = index < argument_count(self) ? self->words->pdata[index + 2] : NULL;
    char *end = NULL;
    double value = word ? g_ascii_strtod(word, &end) : NAN;
    if (word && !*end && value >= least && value <= most)
        return value;
    if (word)
        fc_fail(self->diagnostics, self->at,
                "argument %d of %s is '%.40s'; it must be a number from %g to %g", index + 1,
                (char *)self->words->pdata[1], word, least, most);
    else
        fc_fail(self->diagnostics, self->at, "%s lacks its argument %d",
                (char *)self->words->pdata[1], index + 1);
    return MAX(least, 0);
}

static int whole_at(fc_action_reader *self, int index)
{
    return (int)number_at(self, index, INT_MIN, INT_MAX);
}

static int rank_at(fc_action_reader *self, int index)
{
    return index < argument_count(self) ? (int)number_at(self, index, 0, self->ranks - 1) : 0;
}

static uint64_t bytes_at(fc_action_reader *self, int index, int type_index)
{
    double count = number_at(self, index, 0, (double)FC_MAX_MESSAGE_BYTES / 32);
    int type = type_index < argument_count(self)
                   ? (int)number_at(self, type_index, -1, (double)sizeof TYPE_BYTES - 1)
                   : INT_MAX;
    if (type < 0 && count > 0)
        fc_fail(self->diagnostics, self->at,
                "the datatype is the program's own, whose size SimGrid does not record; "
                "trace the program with libfabricast-record.so instead");
    return (uint64_t)count * (type == INT_MAX ? self->states[self->rank].type_bytes
                              : type < 0      ? 0
                                              : TYPE_BYTES[type]);
}

static void add(fc_action_reader *self, fc_task task)
{
    fc_trace_buffer_add(self->buffer, self->rank, task);
}

static guint hash_name(const void *name)
{
    const request_name *own = name;
    return ((guint)own->from * 65599 + (guint)own->to) * 65599 + (guint)own->tag;
}

static gboolean same_name(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(request_name)) == 0;
}

static void post(fc_action_reader *self, fc_task task, request_name name)
{
    struct fc_traced_rank *state = &self->states[self->rank];
    task.id = ++state->posted;
    add(self, task);
    if (task.flags & FC_TASK_BLOCKING)
        return;
    if (!state->requests)
        state->requests =
            g_hash_table_new_full(hash_name, same_name, g_free, (GDestroyNotify)g_queue_free);
    GQueue *queue = g_hash_table_lookup(state->requests, &name);
    if (!queue)
        g_hash_table_insert(state->requests, g_memdup2(&name, sizeof name), queue = g_queue_new());
    g_queue_push_tail(queue, GUINT_TO_POINTER(task.id));
    state->under_way++;
}

static void compute(fc_action_reader *self, int index)
{
    double flops = number_at(self, index, 0, 1e9 * self->flops_per_s);
    self->has_computed |= flops > 0;
    if (flops > 0)
        add(self, (fc_task){.kind = FC_TASK_COMPUTE, .seconds = flops / self->flops_per_s});
}

static void read_compute(fc_action_reader *self, fc_task task G_GNUC_UNUSED)
{
    compute(self, 0);
}

static void read_sleep(fc_action_reader *self, fc_task task)
{
    task.seconds = number_at(self, 0, 0, 1e9);
    add(self, task);
}

static void read_init(fc_action_reader *self, fc_task task G_GNUC_UNUSED)
{
    self->states[self->rank].type_bytes = argument_count(self) ? TYPE_BYTES[0] : 1;
}

static fc_task with_peer(fc_action_reader *self, fc_task task, int peer_index)
{
    int peer = whole_at(self, peer_index);
    if (peer == NULL_PROCESS || (peer == UNDEFINED && task.kind == FC_TASK_SEND))
        task.kind = FC_TASK_NOTHING;
    else
        task.peer = task.kind == FC_TASK_RECV && (peer == UNDEFINED || peer == ANY_SOURCE)
                        ? FC_ANY_SOURCE
                        : rank_at(self, peer_index);
    return task;
}

/* A negative count stands for a receive that first probes for the size. */
static void read_message(fc_action_reader *self, fc_task task)
{
    bool receives = task.kind == FC_TASK_RECV;
    int peer = whole_at(self, 0), tag = whole_at(self, 1);
    task.tag = tag == ANY_TAG && receives ? FC_ANY_TAG : (uint32_t)tag;
    task.bytes = receives && number_at(self, 2, -INFINITY, INFINITY) < 0 ? 0 : bytes_at(self, 2, 3);
    post(self, with_peer(self, task, 0),
         (request_name){receives ? peer : self->rank, receives ? self->rank : peer, tag});
}

static void read_sendrecv(fc_action_reader *self, fc_task task)
{
    fc_task receive = {.kind = FC_TASK_RECV,
                       .bytes = bytes_at(self, 2, 5),
                       .place = task.place,
                       .id = ++self->states[self->rank].posted};
    task.bytes = bytes_at(self, 0, 4);
    add(self, with_peer(self, receive, 3));
    post(self, with_peer(self, task, 1), (request_name){0});
    add(self, (fc_task){.kind = FC_TASK_WAIT, .id = receive.id});
}

/* Waits for the oldest request of that name. SimGrid gives collectives negative tags of its own. */
static void read_wait(fc_action_reader *self, fc_task task)
{
    request_name name = {whole_at(self, 0), whole_at(self, 1), whole_at(self, 2)};
    if (name.tag < 0 && name.tag != ANY_TAG)
        name = (request_name){0, 0, OF_COLLECTIVE};
    struct fc_traced_rank *state = &self->states[self->rank];
    GQueue *queue = state->requests ? g_hash_table_lookup(state->requests, &name) : NULL;
    if (!queue) {
        fc_warn(self->diagnostics, (fc_position){self->at.source, 0, 0},
                "a wait names no request that is under way, and is passed over");
        return;
    }
    task.id = GPOINTER_TO_UINT(g_queue_pop_head(queue));
    add(self, task);
    state->under_way--;
    if (g_queue_is_empty(queue))
        g_hash_table_remove(state->requests, &name);
}

static void read_waitall(fc_action_reader *self, fc_task task)
{
    struct fc_traced_rank *state = &self->states[self->rank];
    g_clear_pointer(&state->requests, g_hash_table_unref);
    state->under_way = state->waited_for_any = 0;
    add(self, task);
}

/* The trace does not say which request finished, so the nth waitany waits until n have. */
static void read_waitany(fc_action_reader *self, fc_task task)
{
    struct fc_traced_rank *state = &self->states[self->rank];
    state->waited_for_any++;
    task.bytes = (uint64_t)MAX(state->under_way - state->waited_for_any, 0);
    (task.bytes ? add : read_waitall)(self, task);
}

static void post_collective(fc_action_reader *self, fc_task task)
{
    post(self, task, (request_name){0, 0, OF_COLLECTIVE});
}

/* bcast: count [root [type]]; reduce: count flops [root [type]]; the others: count flops [type]. */
static void read_vector(fc_action_reader *self, fc_task task)
{
    bool reduces = task.collective != FC_BCAST, is_rooted = fc_collectives[task.collective].rooted;
    task.peer = is_rooted ? rank_at(self, 1 + reduces) : 0;
    task.bytes = bytes_at(self, 0, 1 + reduces + is_rooted);
    post_collective(self, task);
    if (reduces)
        compute(self, 1);
}

/* scount rcount [root] [stype [rtype]]. SimGrid leaves out an rcount of 0, which is what a gather
 * has on ranks other than its root. */
static void read_blocks(fc_action_reader *self, fc_task task)
{
    int is_rooted = fc_collectives[task.collective].rooted;
    int lacks_rcount = task.collective == FC_GATHER && argument_count(self) == 4 &&
                       whole_at(self, 1) != whole_at(self, 0) && whole_at(self, 1) < self->ranks &&
                       whole_at(self, 2) == whole_at(self, 3);
    task.peer = is_rooted ? rank_at(self, 2 - lacks_rcount) : 0;
    task.bytes = bytes_at(self, 0, 2 + is_rooted - lacks_rcount);
    if (task.collective == FC_SCATTER ? task.peer != self->rank : task.bytes == 0 && !lacks_rcount)
        task.bytes = bytes_at(self, 1, 3 + is_rooted);
    post_collective(self, task);
}

/* Reads a count for each rank, and returns their mean in bytes. If the collective is uneven, each
 * size is also added to the buffer. */
static uint64_t read_counts(fc_action_reader *self, const fc_task *task, int first, int type_index)
{
    double sum = 0;
    for (int i = 0; i < self->ranks && fc_is_ok(self->diagnostics); i++) {
        uint64_t bytes = bytes_at(self, first + i, type_index);
        sum += (double)bytes;
        if (task->flags & FC_TASK_UNEVEN || task->collective == FC_ALLGATHERV)
            add(self, (fc_task){.kind = FC_TASK_BLOCK, .bytes = bytes});
    }
    return (uint64_t)ceil(sum / self->ranks);
}

static void read_uneven(fc_action_reader *self, fc_task task)
{
    int ranks = self->ranks;
    task.flags |= task.collective == FC_ALLGATHERV ? 0 : FC_TASK_UNEVEN;
    task.peer = fc_collectives[task.collective].rooted ? rank_at(self, ranks + 1) : 0;
    task.bytes = task.collective == FC_GATHER      ? bytes_at(self, 0, ranks + 2)
                 : task.collective == FC_SCATTER   ? read_counts(self, &task, 0, ranks + 2)
                 : task.collective == FC_ALLTOALLV ? read_counts(self, &task, 1, 2 * ranks + 2)
                                                   : read_counts(self, &task, 1, ranks + 2);
    post_collective(self, task);
}

static void read_reduce_scatter(fc_action_reader *self, fc_task task)
{
    if (argument_count(self) <= self->ranks || argument_count(self) > self->ranks + 2)
        fc_fail(self->diagnostics, self->at,
                "reducescatter has a count for each of the %d ranks; SimGrid loses those of "
                "MPI_Reduce_scatter_block",
                self->ranks);
    task.bytes = read_counts(self, &task, 0, self->ranks + 1);
    post_collective(self, task);
    compute(self, self->ranks);
}

/* With an "i" before it, a send, receive or collective does not block. */
static const action actions[] = {
    {"compute", read_compute, FC_TASK_COMPUTE, 0},
    {"send", read_message, FC_TASK_SEND, 0},
    {"recv", read_message, FC_TASK_RECV, 0},
    {"wait", read_wait, FC_TASK_WAIT, 0},
    {"waitall", read_waitall, FC_TASK_WAIT_UNTIL, 0},
    {"sendrecv", read_sendrecv, FC_TASK_SEND, 0},
    {"ssend", read_message, FC_TASK_SEND, 0},
    {"bsend", read_message, FC_TASK_SEND, 0},
    {"waitany", read_waitany, FC_TASK_WAIT_UNTIL, 0},
    {"sleep", read_sleep, FC_TASK_COMPUTE, 0},
    {"barrier", post_collective, FC_TASK_CALL, FC_BARRIER},
    {"bcast", read_vector, FC_TASK_CALL, FC_BCAST},
    {"reduce", read_vector, FC_TASK_CALL, FC_REDUCE},
    {"allreduce", read_vector, FC_TASK_CALL, FC_ALLREDUCE},
    {"scan", read_vector, FC_TASK_CALL, FC_SCAN},
    {"exscan", read_vector, FC_TASK_CALL, FC_SCAN},
    {"alltoall", read_blocks, FC_TASK_CALL, FC_ALLTOALL},
    {"allgather", read_blocks, FC_TASK_CALL, FC_ALLGATHER},
    {"gather", read_blocks, FC_TASK_CALL, FC_GATHER},
    {"scatter", read_blocks, FC_TASK_CALL, FC_SCATTER},
    {"gatherv", read_uneven, FC_TASK_CALL, FC_GATHER},
    {"scatterv", read_uneven, FC_TASK_CALL, FC_SCATTER},
    {"allgatherv", read_uneven, FC_TASK_CALL, FC_ALLGATHERV},
    {"alltoallv", read_uneven, FC_TASK_CALL, FC_ALLTOALLV},
    {"reducescatter", read_reduce_scatter, FC_TASK_CALL, FC_REDUCE_SCATTER},
    {"init", read_init, FC_TASK_NOTHING, 0},
};

#define PASSED_OVER "finalize comm_size comm_split comm_dup location test testall testany testsome"

void fc_actions_read(fc_action_reader *self)
{
    const char *name = self->words->pdata[1];
    for (int blocks = 1; blocks >= (g_ascii_tolower(*name) != 'i'); blocks--)
        for (const action *row = actions; row < actions + G_N_ELEMENTS(actions); row++)
            if (g_ascii_strcasecmp(name + !blocks, row->name) == 0) {
                row->read(self, (fc_task){.kind = row->kind,
                                          .collective = row->collective,
                                          .flags = blocks ? FC_TASK_BLOCKING : 0,
                                          .place = (uint32_t)self->at.line});
                return;
            }
    if (fc_name_index(name, PASSED_OVER) >= 0)
        return;
    g_autofree char *known = FC_NAMES_OF(actions);
    g_autoptr(fc_value) word = fc_value_scalar(name, self->at);
    fc_fail_unknown(self->diagnostics, word, "action", known);
}

void fc_actions_begin(fc_action_reader *self)
{
    self->states = g_new0(struct fc_traced_rank, self->ranks);
    for (int rank = 0; rank < self->ranks; rank++)
        self->states[rank].type_bytes = 1;
}

void fc_actions_end(fc_action_reader *self)
{
    for (int rank = 0; rank < self->ranks; rank++)
        g_clear_pointer(&self->states[rank].requests, g_hash_table_unref);
    g_free(self->states);
}
