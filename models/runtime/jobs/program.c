/* Sets up a program of jobs. Its endpoints are the ranks that were placed, then the ranks that each
 * job adds, such as parameter servers, and then each job's switches. */
#include "base/limits.h"
#include "models/runtime/jobs/state.h"

/* See seems_deadlocked in rounds.c. Each further attempt waits this many times as long. */
static const double FIRST_QUIET_ROUNDS = 256, PATIENCE_GROWTH = 16;

static GArray *slow_ranks_of(const fc_platform *platform, const GArray *ranks)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(fc_slow_rank));
    for (guint i = 0; i < platform->slow_ranks->len; i++) {
        fc_slow_rank slow = g_array_index(platform->slow_ranks, fc_slow_rank, i);
        for (guint own = 0; own < ranks->len; own++)
            if (g_array_index(ranks, int, own) == slow.rank)
                g_array_append_vals(found, &(fc_slow_rank){(int)own, slow.slowdown, slow.delay_s},
                                    1);
    }
    return found;
}

/* Builds a job's first round, and marks the nodes of the ranks that it adds as `taken`. It gets no
 * tolerance, since every shortcut assumes that a program has the fabric to itself. */
static void add_job(fc_jobs *self, fc_shared_job *job, const fc_environment *whole, bool *taken)
{
    const fc_job_setup *setup = job->setup;
    job->platform = *whole->platform;
    job->platform.slow_ranks = slow_ranks_of(whole->platform, setup->ranks);
    job->taken_nodes = g_memdup2(taken, whole->platform->nodes * sizeof *taken);
    job->environment = (fc_environment){.platform = &job->platform,
                                        .placement = setup->placement,
                                        .seed = whole->seed,
                                        .attempt = whole->attempt,
                                        .taken_nodes = job->taken_nodes};
    const fc_program *own = job->program =
        setup->build(self->diagnostics, setup, &job->environment);
    if (!own)
        return;
    g_assert(!own->fold && !own->bind && !own->audit);
    job->rank_ends = g_new0(fc_ticks, own->ranks);
    job->endpoints = g_new(int, fc_program_endpoints(own));
    memcpy(job->endpoints, setup->ranks->data, setup->ranks->len * sizeof(int));
    for (int rank = (int)setup->ranks->len; rank < own->ranks; rank++) {
        job->endpoints[rank] = (int)self->locations->len;
        g_array_append_vals(self->locations, &own->locations[rank], 1);
        taken[own->locations[rank].node] = true;
    }
}

static void add_switches(fc_jobs *self)
{
    fc_program *program = &self->program;
    for (fc_shared_job *job = self->jobs; job < self->jobs + self->count; job++) {
        const fc_program *own = job->program;
        for (int i = 0; i < own->switches; i++)
            job->endpoints[own->ranks + i] = program->ranks + program->switches++;
        g_array_append_vals(self->switch_nodes, own->switch_nodes, own->switches);
    }
    program->switch_nodes = (const int *)(void *)self->switch_nodes->data;
}

/* The whole program needs all that any job does. Each job hears of completions as early as it would
 * by itself, since under LogGP that decides the order of simultaneous events. */
static void add_needs(fc_jobs *self, fc_shared_job *job)
{
    fc_program *program = &self->program;
    const fc_program *own = job->program;
    for (int i = 0; i < fc_program_endpoints(own); i++) {
        self->endpoints[job->endpoints[i]] = (fc_job_endpoint){.job = job, .own = i};
        self->picks_nics[job->endpoints[i]] = own->nics > 1;
        self->takes_early_completions[job->endpoints[i]] = !own->needs_ordered_completions;
    }
    program->cpus = MAX(program->cpus, own->cpus);
    program->nics = MAX(program->nics, own->nics);
    program->any_source |= own->any_source;
    program->shares_node_resources |= own->shares_node_resources;
    if (own->profiles)
        fc_cost_tables_expect_profiles(&self->costs, program);
    self->foreground.left += !job->setup->is_background && !job->setup->is_absent;
}

static void number_endpoints(fc_jobs *self)
{
    fc_program *program = &self->program;
    program->ranks = (int)self->locations->len;
    program->locations = (const fc_location *)(void *)self->locations->data;
    add_switches(self);
    if (fc_program_endpoints(program) > FC_MAX_RANKS)
        fc_fail(self->diagnostics, FC_NOWHERE,
                "the jobs' ranks, servers and switches that reduce are above the limit of 2^24");
    self->endpoints = g_new0(fc_job_endpoint, fc_program_endpoints(program));
    program->picks_nics = self->picks_nics = g_new0(bool, fc_program_endpoints(program));
    program->takes_early_completions = self->takes_early_completions =
        g_new0(bool, fc_program_endpoints(program));
    for (int i = 0; i < self->count; i++)
        add_needs(self, &self->jobs[i]);
}

/* How many rounds a job in the background will do is not known, so one is counted. */
static fc_work estimate(fc_program *program, fc_shortcuts allowed G_GNUC_UNUSED)
{
    const fc_jobs *self = (const fc_jobs *)program;
    fc_work work = {0};
    for (const fc_shared_job *job = self->jobs; job < self->jobs + self->count; job++)
        if (!job->setup->is_absent)
            fc_work_add_beside(&work, job->program->estimate(job->program, (fc_shortcuts){0}));
    return work;
}

static double progress(const fc_program *program)
{
    const fc_jobs *self = (const fc_jobs *)program;
    double least = 1;
    for (const fc_shared_job *job = self->jobs; job < self->jobs + self->count; job++)
        if (!job->setup->is_absent && job->rounds == 0)
            least = MIN(least, job->program->progress(job->program));
    return least;
}

static void free_jobs(fc_program *program)
{
    fc_jobs *self = (fc_jobs *)program;
    for (fc_shared_job *job = self->jobs; job < self->jobs + self->count; job++) {
        g_clear_pointer(&job->program, fc_program_free);
        g_clear_pointer(&job->platform.slow_ranks, g_array_unref);
        job->setup->free(job->setup);
        json_decref(job->mean);
        g_free(job->taken_nodes);
        g_free(job->endpoints);
        g_free(job->rank_ends);
    }
    fc_cost_tables_clear(&self->costs);
    g_array_unref(self->locations);
    g_array_unref(self->switch_nodes);
    g_free(self->picks_nics);
    g_free(self->takes_early_completions);
    g_free(self->endpoints);
    g_free(self->jobs);
    g_free(self);
}

fc_program *fc_jobs_program(fc_diagnostics *diagnostics, const fc_environment *environment,
                            GPtrArray *setups)
{
    int attempt = environment->attempt ? environment->attempt->number : 0;
    fc_jobs *self = g_new(fc_jobs, 1);
    *self = (fc_jobs){.program = {.needs_ordered_completions = true,
                                  .start = fc_jobs_start,
                                  .started = fc_jobs_started,
                                  .finished = fc_jobs_finished,
                                  .estimate = estimate,
                                  .locate = fc_jobs_locate,
                                  .progress = progress,
                                  .report = fc_jobs_report,
                                  .apportion = fc_jobs_apportion,
                                  .mark_timed = fc_jobs_mark_timed,
                                  .free = free_jobs},
                      .diagnostics = diagnostics,
                      .platform = environment->platform,
                      .jobs = g_new0(fc_shared_job, setups->len),
                      .count = (int)setups->len,
                      .locations = g_array_new(FALSE, FALSE, sizeof(fc_location)),
                      .switch_nodes = g_array_new(FALSE, FALSE, sizeof(int)),
                      .most_quiet_rounds = FIRST_QUIET_ROUNDS * pow(PATIENCE_GROWTH, attempt)};
    g_autoptr(fc_program) program = &self->program;
    g_autofree fc_job_setup **taken_over = (fc_job_setup **)g_ptr_array_steal(setups, NULL);
    g_autofree bool *taken = fc_environment_taken_nodes(environment);
    g_array_append_vals(self->locations, environment->placement->locations,
                        environment->placement->ranks);
    for (int i = 0; i < self->count; i++) {
        self->jobs[i].setup = taken_over[i];
        if (taken_over[i]->is_background)
            program->audit = fc_jobs_audit;
        if (fc_is_ok(diagnostics))
            add_job(self, &self->jobs[i], environment, taken);
    }
    if (fc_is_ok(diagnostics))
        number_endpoints(self);
    return fc_is_ok(diagnostics) ? g_steal_pointer(&program) : NULL;
}
