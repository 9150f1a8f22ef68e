/* Sets up a program of routines: numbers its ranks and tracks, prepares its calls, and decides
 * which of those to condense. */
#include "base/hash.h"
#include "models/runtime/tracks/state.h"

/* A step with fewer messages than these has all of them simulated. So has a site with fewer than
 * this share of the step's tasks, since it adds little to the cost of the run. */
static const double LEAST_CONDENSED = 100000, LEAST_SITE_SHARE = 1.0 / 16;

static int compare_sites(const void *a, const void *b)
{
    return (*(fc_call_site *const *)a)->number - (*(fc_call_site *const *)b)->number;
}

/* In the order in which they were made, so that the first error is always the same. */
static GPtrArray *sites_of(const fc_routine *routine)
{
    GPtrArray *sites = g_ptr_array_new();
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, routine->sites);
    for (void *site; g_hash_table_iter_next(&entries, NULL, &site);)
        g_ptr_array_add(sites, site);
    g_ptr_array_sort(sites, compare_sites);
    return sites;
}

/* Notes what a routine's tracks need: each site's uses, the threads, and any shared resources.
 * Returns the tasks of all its members in a step. */
static double survey_tracks(fc_routines *self, const fc_routine *routine, int *threads)
{
    double tasks = 0;
    for (guint i = 0; i < routine->all_tracks->len; i++) {
        const fc_track *track = routine->all_tracks->pdata[i];
        g_autofree int *calls = g_new0(int, g_hash_table_size(routine->sites) + 1);
        tasks += (double)track->tasks->len * track->members;
        for (guint j = 0; j < track->tasks->len; j++) {
            const fc_track_task *task = &g_array_index(track->tasks, fc_track_task, j);
            *threads = MAX(*threads, task->thread + 1);
            self->program.shares_node_resources |= task->kind == FC_TRACK_SHARE;
            if (task->kind != FC_TRACK_CALL)
                continue;
            fc_call_site *site = task->site;
            g_assert(track->number < FC_CALL_STREAMS);
            calls[site->number]++;
            site->tracks |= track->members ? 1U << track->number : 0;
            site->uses += track->members;
            site->calls_of_track = MAX(site->calls_of_track, calls[site->number]);
        }
    }
    return tasks;
}

static void bind(fc_program *program, const fc_simulator *simulator)
{
    fc_routines *self = (fc_routines *)program;
    if (simulator->shares_links &&
        (self->condenser_client.spans_nodes || self->jobs->routine->replica_of))
        self->is_contended = fc_find_contended_links(self, simulator->fabric);
    self->condenser_client.is_contended = self->is_contended;
    fc_replicas_choose_leaders(self, simulator->fabric);
    self->condenser = fc_condenser_new(self->calls, simulator, self->condenser_client);
}

/* Under noise the rehearsals are a sample, which pays only for a call that is made often. */
static void choose_condensed_sites(fc_routines *self, const fc_job_state *job, double tasks)
{
    const GPtrArray *sites = job->sites;
    fc_condenser_client *client = &self->condenser_client;
    double messages = 0;
    for (guint i = 0; i < sites->len; i++)
        messages += ((fc_call_site *)sites->pdata[i])->messages;
    if (client->tolerance == 0 || self->platform->primitives.are_used || messages < LEAST_CONDENSED)
        return;
    for (guint i = 0; i < sites->len; i++) {
        fc_call_site *site = sites->pdata[i];
        site->condensed =
            (fc_condensed_site){.key = fc_hash(job - self->jobs, site->number),
                                .calls = (double)site->calls_of_track * job->routine->steps,
                                .began = fc_to_ticks(job->routine->delay_s)};
        bool pays = site->messages >= LEAST_SITE_SHARE * tasks &&
                    (!fc_noise_is_on(&self->platform->noise) ||
                     site->condensed.calls >= FC_LEAST_SAMPLED_CALLS);
        int nodes = pays && fc_history_allows(client->attempt, site->condensed.key)
                        ? fc_call_site_condensable_nodes(site)
                        : 0;
        site->is_condensed = nodes > 0;
        self->program.bind = site->is_condensed ? bind : self->program.bind;
        client->spans_nodes |= nodes > 1;
    }
}

static void prepare_calls(fc_routines *self)
{
    int threads = 1;
    for (fc_job_state *job = self->jobs; job < self->jobs + self->routines->len; job++) {
        double tasks = survey_tracks(self, job->routine, &threads);
        GPtrArray *sites = job->sites;
        for (guint i = 0; i < sites->len; i++)
            fc_call_site_prepare(self->diagnostics, sites->pdata[i], self->calls);
        if (!fc_is_ok(self->diagnostics))
            return;
        choose_condensed_sites(self, job, tasks);
        job->profile = fc_calls_number_profile(self->calls, &job->routine->profiles);
    }
    fc_calls_seal(self->calls, threads);
}

/* The workers keep the ranks that they were placed as, and the servers come after all those. */
static void add_job(fc_routines *self, fc_job_state *job, fc_routine *routine)
{
    *job = (fc_job_state){.routine = routine,
                          .ranks = g_new(int, routine->locations->len),
                          .sites = sites_of(routine),
                          .granted = routine->steps,
                          .lagging = routine->workers};
    for (int member = 0; member < (int)routine->locations->len; member++) {
        fc_location location = fc_routine_location(routine, member);
        job->ranks[member] = member < routine->workers
                                 ? routine->ranks[member]
                                 : (int)g_array_append_val(self->locations, location)->len - 1;
    }
}

static void add_members(fc_routines *self)
{
    size_t count = 0;
    self->members = g_new0(fc_member_state, self->locations->len);
    for (fc_job_state *job = self->jobs; job < self->jobs + self->routines->len; job++)
        for (int i = 0; i < (int)job->routine->locations->len; i++) {
            const GPtrArray *tracks = job->routine->tracks->pdata[i];
            self->members[job->ranks[i]] =
                (fc_member_state){.job = job, .member = i, .track_count = MAX((int)tracks->len, 1)};
            count += self->members[job->ranks[i]].track_count;
        }
    fc_track_state *state = self->tracks = g_new0(fc_track_state, count);
    for (int rank = 0; rank < self->program.ranks; rank++) {
        fc_member_state *member = &self->members[rank];
        member->tracks = state;
        for (int i = 0; i < member->track_count; i++, state++) {
            const GPtrArray *tracks = member->job->routine->tracks->pdata[member->member];
            const fc_track *track = i < (int)tracks->len ? tracks->pdata[i] : NULL;
            if (track)
                *state =
                    (fc_track_state){.tasks = (const fc_track_task *)(void *)track->tasks->data,
                                     .count = (int)track->tasks->len,
                                     .runs_free = track->runs_free};
            state->rank = rank;
        }
    }
}

static double audit(fc_program *program)
{
    fc_routines *self = (fc_routines *)program;
    double of_calls = 0, of_repeats = 0;
    /* If followers are to blame, the next attempt differs only in having none. */
    if (self->condenser && fc_replicas_held_back(self) <= self->condenser_client.tolerance / 4)
        fc_condenser_finish(self->condenser);
    for (fc_job_state *job = self->jobs; job < self->jobs + self->routines->len; job++) {
        of_calls = self->condenser ? MAX(of_calls, fc_uncertainty_of_job(self, job)) : 0;
        of_repeats += fc_repeats_extend(self, job);
    }
    self->condenser_client.attempt->unsettled += of_repeats > self->condenser_client.tolerance / 4;
    return of_calls + of_repeats;
}

static char *locate(const fc_program *program G_GNUC_UNUSED, const fc_op *op)
{
    return g_strdup(fc_is_of_call(op) ? "a call of its step" : "a message of its step");
}

static void free_routines(fc_program *program)
{
    fc_routines *self = (fc_routines *)program;
    for (guint i = 0; i < self->routines->len; i++) {
        g_free(self->jobs[i].ranks);
        g_ptr_array_unref(self->jobs[i].sites);
    }
    for (int rank = 0; self->members && rank < program->ranks; rank++)
        g_clear_pointer(&self->members[rank].marks, g_array_unref);
    g_clear_pointer(&self->condenser, fc_condenser_free);
    fc_calls_free(self->calls);
    g_ptr_array_unref(self->routines);
    g_ptr_array_unref(self->runnable);
    g_array_unref(self->locations);
    g_free(self->jobs);
    g_free(self->members);
    g_free(self->tracks);
    g_free(self->is_contended);
    g_free(self);
}

fc_program *fc_routines_program(fc_diagnostics *diagnostics, GPtrArray *routines)
{
    const fc_environment *environment = ((fc_routine *)routines->pdata[0])->environment;
    const fc_placement *placement = environment->placement;
    fc_routines *self = g_new(fc_routines, 1);
    *self = (fc_routines){.program = {.nics = 1,
                                      .needs_ordered_completions = true,
                                      .start = fc_routines_start,
                                      .finished = fc_routines_finished,
                                      .estimate = fc_routines_estimate,
                                      .locate = locate,
                                      .progress = fc_steps_progress,
                                      .report = fc_steps_report,
                                      .apportion = fc_routines_apportion,
                                      .mark_timed = fc_steps_mark_timed,
                                      .free = free_routines},
                          .diagnostics = diagnostics,
                          .platform = environment->platform,
                          .routines = routines,
                          .jobs = g_new(fc_job_state, routines->len),
                          .lagging_jobs = (int)routines->len,
                          .runnable = g_ptr_array_new(),
                          .locations = g_array_new(FALSE, FALSE, sizeof(fc_location)),
                          .condenser_client = {.attempt = environment->attempt,
                                               .tolerance = environment->tolerance,
                                               .clock_of = fc_uncertainty_clock_of,
                                               .sent = fc_uncertainty_send,
                                               .replayed = fc_routines_count_replayed}};
    g_autoptr(fc_program) program = &self->program;
    g_array_append_vals(self->locations, placement->locations, placement->ranks);
    for (guint i = 0; i < routines->len; i++)
        add_job(self, &self->jobs[i], routines->pdata[i]);
    program->ranks = (int)self->locations->len;
    program->locations = (const fc_location *)(void *)self->locations->data;
    self->calls = fc_calls_new(diagnostics, (fc_calls_client){.program = program,
                                                              .platform = environment->platform,
                                                              .locations = program->locations,
                                                              .seed = environment->seed,
                                                              .left = fc_routines_left_call,
                                                              .shares_pauses = true});
    prepare_calls(self);
    if (!fc_is_ok(diagnostics))
        return NULL;
    for (guint i = 0; i < routines->len; i++)
        if (program->bind || self->jobs[i].routine->repeats->len)
            program->audit = audit;
    add_members(self);
    return g_steal_pointer(&program);
}
