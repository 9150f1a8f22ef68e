/* Runs a benchmark's loop. A rank has operations of only one part at a time, so its own place says
 * which program an operation belongs to. */
#include "models/workload/benchmark/loop.h"

/* The upper byte of an operation's context keeps the messages of different programs apart. Those of
 * a repeated program need no such mark, since messages never overtake one another. */
enum { PART_SHIFT = 8, OWN_CONTEXT = (1 << PART_SHIFT) - 1, BARRIER_MARK = 255 };

/* A team goes from part to part together. It is one rank or, in a folded program, a node's ranks,
 * since each of those stands for all. Its state is kept at its leader. */
typedef struct fc_loop_rank {
    int leader, next_in_team; /* the second is -1 after the last */
    int call;
    bool in_barrier;
    int unfinished;
    fc_ticks latest; /* the end of its operations so far */
} rank_state;

static int node_of(const fc_loop *self, int endpoint)
{
    int ranks = self->program.ranks;
    return endpoint < ranks ? self->locations[endpoint].node
                            : self->program.switch_nodes[endpoint - ranks];
}

static rank_state *team_of(const fc_loop *self, int endpoint)
{
    return &self->ranks[self->ranks[endpoint].leader];
}

static fc_program *part_of(const fc_loop *self, const rank_state *team)
{
    const GPtrArray *calls = self->parts.calls;
    return team->in_barrier ? self->parts.barrier : calls->pdata[team->call % calls->len];
}

/* Marks the operations from `first` on as those of a team's present part. */
static void adopt(fc_loop *self, const rank_state *team, fc_ops *ready, int first)
{
    int mark =
        team->in_barrier ? BARRIER_MARK : (int)(team->call % self->parts.calls->len) % BARRIER_MARK;
    for (int i = first; i < ready->count; i++) {
        fc_op *op = &ready->items[i];
        op->context |= mark << PART_SHIFT;
        team_of(self, op->rank)->unfinished++;
        if (op->kind != FC_OP_SEND || team->in_barrier)
            continue;
        self->sends++;
        if (node_of(self, op->rank) != node_of(self, op->peer))
            self->network_bytes += (double)op->bytes;
    }
}

static void start_part(fc_loop *self, const rank_state *team, int endpoint, fc_ops *ready)
{
    fc_program *part = part_of(self, team);
    int first = ready->count;
    part->tolerance = self->program.tolerance;
    part->may_skip = self->program.may_skip;
    if (endpoint < fc_program_endpoints(part))
        part->start(part, endpoint, ready);
    for (int i = first; i < ready->count; i++)
        ready->items[i].ready = team->latest;
    adopt(self, team, ready, first);
}

static bool is_guarded(const fc_loop *self, int call)
{
    return self->parts.barrier && call >= self->parts.first_guarded;
}

/* Takes a team that has finished a part through the following ones, up to one with work for it. */
static void move_on(fc_loop *self, rank_state *team, fc_ops *ready)
{
    int calls = self->parts.call_count;
    while (team->unfinished == 0 && team->call < calls) {
        fc_ticks *times = team->in_barrier ? self->entries : self->exits;
        for (int rank = team->leader; rank >= 0 && rank < self->program.ranks;
             rank = self->ranks[rank].next_in_team)
            times[(size_t)rank * calls + team->call] = team->latest + self->program.skipped.time;
        team->call += !team->in_barrier;
        team->in_barrier = !team->in_barrier && is_guarded(self, team->call);
        for (int rank = team->leader; rank >= 0 && team->call < calls;
             rank = self->ranks[rank].next_in_team)
            start_part(self, team, rank, ready);
    }
}

static void start(fc_program *program, int endpoint, fc_ops *ready)
{
    fc_loop *self = (fc_loop *)program;
    rank_state *team = team_of(self, endpoint);
    start_part(self, team, endpoint, ready);
    if (self->ranks[endpoint].next_in_team < 0)
        move_on(self, team, ready);
}

static fc_op as_of_part(const fc_op *op)
{
    fc_op own = *op;
    own.context &= OWN_CONTEXT;
    return own;
}

static void pass_on(fc_loop *self, const fc_op *op, bool has_ended, fc_ticks time, fc_ops *ready)
{
    const rank_state *team = team_of(self, op->rank);
    fc_program *part = part_of(self, team);
    fc_op own = as_of_part(op);
    int first = ready->count;
    fc_ticks skipped = part->skipped.time;
    (has_ended ? part->finished : part->started)(part, &own, time, ready);
    self->program.skipped.time += part->skipped.time - skipped;
    adopt(self, team, ready, first);
}

static void started(fc_program *program, const fc_op *op, fc_ticks time, fc_ops *ready)
{
    pass_on((fc_loop *)program, op, false, time, ready);
}

static void finished(fc_program *program, const fc_op *op, fc_ticks time, fc_ops *ready)
{
    fc_loop *self = (fc_loop *)program;
    rank_state *team = team_of(self, op->rank);
    team->latest = MAX(team->latest, time);
    team->unfinished--;
    pass_on(self, op, true, time, ready);
    move_on(self, team, ready);
}

/* A team's members are linked in the order in which they start. */
static void fold(fc_program *program, struct fc_fabric *fabric)
{
    fc_loop *self = (fc_loop *)program;
    fc_program *call = self->parts.calls->pdata[0];
    call->fold(call, fabric);
    program->copies = call->copies;
    if (!program->copies)
        return;
    program->needs_ordered_completions = true;
    g_autoptr(GHashTable) last_of_node = g_hash_table_new(NULL, NULL);
    for (int rank = 0; rank < program->ranks; rank++) {
        void *node = GINT_TO_POINTER(self->locations[rank].node);
        rank_state *last = g_hash_table_lookup(last_of_node, node);
        if (last) {
            last->next_in_team = rank;
            self->ranks[rank].leader = last->leader;
        }
        g_hash_table_insert(last_of_node, node, &self->ranks[rank]);
    }
}

static char *locate(const fc_program *program, const fc_op *op)
{
    const fc_loop *self = (const fc_loop *)program;
    const GPtrArray *calls = self->parts.calls;
    int mark = op->context >> PART_SHIFT;
    const fc_program *part = mark == BARRIER_MARK ? self->parts.barrier : calls->pdata[mark];
    fc_op own = as_of_part(op);
    return part->locate(part, &own);
}

/* That of the rank that is furthest behind. */
static double progress(const fc_program *program)
{
    const fc_loop *self = (const fc_loop *)program;
    const rank_state *last = team_of(self, 0);
    for (int rank = 1; rank < program->ranks; rank++)
        last = team_of(self, rank)->call < last->call ? team_of(self, rank) : last;
    if (last->call == self->parts.call_count)
        return 1;
    const fc_program *part = part_of(self, last);
    return (last->call + (last->in_barrier ? 0 : part->progress(part))) / self->parts.call_count;
}

static void free_part(void *part)
{
    if (part)
        fc_program_free(part);
}

static void free_loop(fc_program *program)
{
    fc_loop *self = (fc_loop *)program;
    g_ptr_array_unref(self->parts.calls);
    free_part(self->parts.barrier);
    g_free(self->ranks);
    g_free(self->entries);
    g_free(self->exits);
    g_free(self->owner);
    g_free(self);
}

GPtrArray *fc_loop_calls_new(void)
{
    return g_ptr_array_new_with_free_func(free_part);
}

fc_loop *fc_loop_new(fc_loop_parts parts, const fc_placement *placement)
{
    const fc_program *call = parts.calls->pdata[0];
    g_assert(call->is_repeatable || (int)parts.calls->len == parts.call_count);
    size_t times = (size_t)call->ranks * parts.call_count;
    fc_loop *self = g_new(fc_loop, 1);
    *self =
        (fc_loop){.program = {.ranks = call->ranks,
                              .switches = call->switches,
                              .switch_nodes = call->switch_nodes,
                              .profiles = call->profiles,
                              .cpus = call->cpus,
                              .nics = call->nics,
                              .any_source = call->any_source,
                              .needs_ordered_completions = call->needs_ordered_completions,
                              .fold = call->fold && parts.may_fold && !parts.barrier ? fold : NULL,
                              .start = start,
                              .started = started,
                              .finished = finished,
                              .locate = locate,
                              .progress = progress,
                              .free = free_loop},
                  .parts = parts,
                  .locations = placement->locations,
                  .ranks = g_new(rank_state, fc_program_endpoints(call)),
                  .entries = parts.barrier ? g_new0(fc_ticks, times) : NULL,
                  .exits = g_new0(fc_ticks, times)};
    for (int endpoint = 0; endpoint < fc_program_endpoints(call); endpoint++)
        self->ranks[endpoint] =
            (rank_state){.leader = endpoint, .next_in_team = -1, .in_barrier = is_guarded(self, 0)};
    return self;
}

void fc_loop_count_one_call(const fc_loop *self, json_t *result)
{
    double copies = MAX(self->program.copies, 1), calls = self->parts.call_count,
           sends = self->sends, network_bytes = self->network_bytes;
    for (guint i = 0; i < self->parts.calls->len; i++) {
        const fc_program *call = self->parts.calls->pdata[i];
        sends += (double)call->skipped.messages;
        network_bytes += call->skipped.network_bytes;
    }
    json_object_update_new(
        result,
        json_pack("{sososo}", "messages", fc_json_count(round(sends * copies / calls)),
                  "skipped_messages", fc_json_count(round((sends * copies - self->sends) / calls)),
                  "network_bytes", fc_json_count(round(network_bytes * copies / calls))));
}
