/* Starts the jobs' rounds, and translates operations between a job's numbers and clock and those of
 * the whole program. */
#include "models/runtime/jobs/state.h"

enum { MOST_ROUNDS = 1000000 };

static bool names_peer(const fc_op *op)
{
    return (op->kind <= FC_OP_RECV || op->kind == FC_OP_REGISTER) && op->peer != FC_ANY_SOURCE;
}

static bool is_foreground_work(const fc_shared_job *job, const fc_op *op)
{
    return !job->setup->is_background && op->kind > FC_OP_RECV;
}

/* The operation as its job's program knows it. */
static fc_op own_op(const fc_program *program, const fc_op *op)
{
    const fc_job_endpoint *endpoint = fc_job_endpoint_of(program, op->rank);
    fc_op own = *op;
    own.rank = endpoint->own;
    own.ready -= endpoint->job->began;
    own.profile = endpoint->job->profiles.own[op->profile];
    own.correction = endpoint->job->corrections.own[op->correction];
    if (names_peer(op))
        own.peer = fc_job_endpoint_of(program, op->peer)->own;
    return own;
}

static void note_number(fc_renumbering *numbers, uint8_t own, uint8_t whole)
{
    numbers->whole[own] = whole;
    numbers->own[whole] = own;
}

static void renumber_costs(fc_jobs *self, fc_shared_job *job, fc_op *op)
{
    const fc_program *own = job->program;
    if (op->profile && !job->profiles.whole[op->profile])
        note_number(&job->profiles, op->profile,
                    fc_cost_tables_number_profile(self->diagnostics, &self->costs, &self->program,
                                                  &own->profiles[op->profile - 1]));
    if (op->correction && !job->corrections.whole[op->correction])
        note_number(&job->corrections, op->correction,
                    fc_cost_tables_number_correction(&self->costs, &self->program,
                                                     own->corrections[op->correction]));
    op->profile = job->profiles.whole[op->profile];
    op->correction = job->corrections.whole[op->correction];
}

static int node_of(const fc_program *program, int endpoint)
{
    return endpoint < program->ranks ? program->locations[endpoint].node
                                     : program->switch_nodes[endpoint - program->ranks];
}

static void count(fc_jobs *self, fc_shared_job *job, const fc_op *op)
{
    job->unfinished++;
    self->foreground.working += is_foreground_work(job, op);
    if (op->kind != FC_OP_SEND)
        return;
    job->messages++;
    if (fc_distance_between(self->platform, node_of(&self->program, op->rank),
                            node_of(&self->program, op->peer)) == FC_ACROSS_NETWORK)
        job->network_bytes += (double)op->bytes;
}

/* Translates the operations that the job's program has added, which are those from `first` on. */
static void adopt(fc_jobs *self, fc_shared_job *job, fc_ops *ready, int first)
{
    for (int i = first; i < ready->count; i++) {
        fc_op *op = &ready->items[i];
        op->rank = job->endpoints[op->rank];
        op->ready += job->began;
        if (names_peer(op))
            op->peer = job->endpoints[op->peer];
        renumber_costs(self, job, op);
        count(self, job, op);
    }
}

static void add_pause(fc_jobs *self, fc_job_pause purpose, fc_op pause, fc_ops *ready)
{
    pause.kind = FC_OP_PAUSE;
    self->endpoints[pause.rank].pause = purpose;
    count(self, self->endpoints[pause.rank].job, &pause);
    fc_ops_add(ready, pause);
}

static void set_running(fc_jobs *self, fc_shared_job *changed, bool is_running, fc_ticks now)
{
    for (fc_shared_job *job = self->jobs; job < self->jobs + self->count; job++) {
        job->running += job->is_running ? now - self->last_change : 0;
        job->alone += job->is_running && self->running == 1 ? now - self->last_change : 0;
    }
    changed->is_running = is_running;
    self->running += is_running ? 1 : -1;
    self->last_change = now;
}

/* A job's switches start with its first rank. */
static void start_rank(fc_jobs *self, fc_shared_job *job, int rank, fc_ops *ready)
{
    fc_program *own = job->program;
    int first = ready->count;
    own->start(own, rank, ready);
    for (int i = 0; rank == 0 && i < own->switches; i++)
        own->start(own, own->ranks + i, ready);
    adopt(self, job, ready, first);
}

/* Each rank first waits for its job's start. The executor makes a late rank's wait longer. */
void fc_jobs_start(fc_program *program, int endpoint, fc_ops *ready)
{
    fc_shared_job *job = fc_job_endpoint_of(program, endpoint)->job;
    if (endpoint >= program->ranks || job->setup->is_absent)
        return;
    job->began = fc_to_ticks(job->setup->start_s);
    add_pause((fc_jobs *)program, FC_UNTIL_START,
              (fc_op){.rank = endpoint, .seconds = job->setup->start_s}, ready);
}

/* A deadlock shows only when nothing is left to simulate, which a background job would prevent. So
 * it stops if the foreground has only waited for messages during many of its rounds. If those were
 * merely slow, the audit asks for another attempt, with more patience. */
static bool seems_deadlocked(fc_jobs *self, fc_shared_job *job)
{
    bool is_quiet =
        self->foreground.working == 0 && self->foreground.finished == job->foreground_finished;
    job->quiet_rounds = is_quiet ? job->quiet_rounds + 1 : 0;
    job->foreground_finished = self->foreground.finished;
    return job->quiet_rounds > self->most_quiet_rounds;
}

double fc_jobs_audit(fc_program *program)
{
    return ((fc_jobs *)program)->stopped_background ? INFINITY : 0;
}

/* A round that took no time is never repeated. */
static bool goes_on(fc_jobs *self, fc_shared_job *job, fc_ticks now)
{
    if (self->foreground.left == 0 || now == job->began)
        return false;
    self->stopped_background |= seems_deadlocked(self, job);
    if (job->rounds == MOST_ROUNDS)
        fc_fail(self->diagnostics, FC_NOWHERE,
                "the background job '%s' is above the limit of a million rounds; give it more "
                "work for each",
                job->setup->name);
    return !self->stopped_background && fc_is_ok(self->diagnostics);
}

static void start_next_round(fc_jobs *self, fc_shared_job *job, fc_ticks now, fc_ops *ready)
{
    fc_jobs_report_round(job);
    GArray *slow_ranks = job->platform.slow_ranks;
    for (guint i = 0; i < slow_ranks->len; i++) /* only the first round starts late */
        g_array_index(slow_ranks, fc_slow_rank, i).delay_s = 0;
    fc_program *next = job->setup->build(self->diagnostics, job->setup, &job->environment);
    if (!next)
        return;
    bool is_alike = next->ranks == job->program->ranks &&
                    next->switches == job->program->switches && next->cpus <= self->program.cpus &&
                    next->nics <= self->program.nics &&
                    next->any_source <= self->program.any_source;
    fc_program_free(job->program);
    job->program = next;
    job->began = now;
    job->network_bytes = 0;
    job->messages = 0;
    memset(job->rank_ends, 0, next->ranks * sizeof *job->rank_ends);
    job->profiles = job->corrections = (fc_renumbering){0};
    if (!is_alike)
        fc_fail(self->diagnostics, FC_NOWHERE, "the workload's file changed during the run");
    for (int rank = 0; is_alike && rank < next->ranks; rank++)
        start_rank(self, job, rank, ready);
}

void fc_jobs_started(fc_program *program, const fc_op *op, fc_ticks time, fc_ops *ready)
{
    fc_shared_job *job = fc_job_endpoint_of(program, op->rank)->job;
    fc_op own = own_op(program, op);
    int first = ready->count;
    job->program->started(job->program, &own, time - job->began, ready);
    adopt((fc_jobs *)program, job, ready, first);
}

/* The rank that ends last waits for that time, so that the pause changes no rank's end. */
static void await_end(fc_jobs *self, const fc_shared_job *job, fc_ops *ready)
{
    int last = 0;
    for (int rank = 1; rank < job->program->ranks; rank++)
        last = job->rank_ends[rank] > job->rank_ends[last] ? rank : last;
    add_pause(self, FC_UNTIL_END,
              (fc_op){.rank = job->endpoints[last], .ready = job->began + job->rank_ends[last]},
              ready);
}

static void finish_pause(fc_jobs *self, int rank, fc_ticks now, fc_ops *ready)
{
    fc_job_endpoint *endpoint = &self->endpoints[rank];
    fc_shared_job *job = endpoint->job;
    fc_job_pause purpose = endpoint->pause;
    endpoint->pause = FC_NO_PAUSE;
    job->rounds += purpose == FC_UNTIL_END;
    if (purpose == FC_UNTIL_START) {
        if (!job->is_running)
            set_running(self, job, true, now);
        job->rank_ends[endpoint->own] = now - job->began;
        start_rank(self, job, endpoint->own, ready);
    } else if (!job->setup->is_background) {
        self->foreground.left--;
        set_running(self, job, false, now);
    } else if (purpose == FC_UNTIL_END) {
        add_pause(self, FC_UNTIL_OTHERS, (fc_op){.rank = rank}, ready);
    } else if (goes_on(self, job, now)) {
        start_next_round(self, job, now, ready);
    } else {
        set_running(self, job, false, now);
    }
}

static void finish_own(fc_jobs *self, fc_shared_job *job, const fc_op *op, fc_ticks time,
                       fc_ops *ready)
{
    fc_op own = own_op(&self->program, op);
    int first = ready->count;
    if (own.rank < job->program->ranks)
        job->rank_ends[own.rank] = MAX(job->rank_ends[own.rank], time - job->began);
    job->program->finished(job->program, &own, time - job->began, ready);
    adopt(self, job, ready, first);
}

void fc_jobs_finished(fc_program *program, const fc_op *op, fc_ticks time, fc_ops *ready)
{
    fc_jobs *self = (fc_jobs *)program;
    fc_shared_job *job = self->endpoints[op->rank].job;
    job->unfinished--;
    self->foreground.working -= is_foreground_work(job, op);
    self->foreground.finished += !job->setup->is_background;
    if (self->endpoints[op->rank].pause)
        finish_pause(self, op->rank, time, ready);
    else
        finish_own(self, job, op, time, ready);
    if (job->unfinished == 0 && job->is_running && fc_is_ok(self->diagnostics))
        await_end(self, job, ready);
}

char *fc_jobs_locate(const fc_program *program, const fc_op *op)
{
    const fc_shared_job *job = fc_job_endpoint_of(program, op->rank)->job;
    fc_op own = own_op(program, op);
    g_autofree char *place = job->program->locate(job->program, &own);
    return g_strdup_printf("rank %d of job '%s', %s", own.rank, job->setup->name, place);
}

fc_causes fc_jobs_apportion(const fc_program *program, const fc_op *op)
{
    const fc_job_endpoint *endpoint = fc_job_endpoint_of(program, op->rank);
    const fc_program *inner = endpoint->job->program;
    if (endpoint->pause)
        return fc_causes_only(FC_CAUSE_UNTIMED);
    fc_op own = own_op(program, op);
    return inner->apportion ? inner->apportion(inner, &own) : fc_causes_only(FC_CAUSE_COMPUTE);
}
