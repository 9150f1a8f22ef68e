/* Sets up a program of routines: numbers its ranks, switches, threads and profiles, and plans its
 * calls. */
#include "base/hash.h"
#include "base/limits.h"
#include "models/runtime/profiles.h"
#include "models/runtime/tracks/condensed.h"

/* A step with fewer messages than these has all of them simulated. So has a site with fewer than
 * this share of the step's tasks, since it adds little to the cost of the run. */
static const double LEAST_CONDENSED = 100000, LEAST_SITE_SHARE = 1.0 / 16;

typedef struct {
    int threads;
    int lanes[FC_CALL_TRACKS]; /* the most that a call on each track has */
} widths;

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

typedef void task_visitor(void *context, const fc_routine *routine, const fc_track *track,
                          const fc_track_task *task);

static void visit_tasks(const fc_routines *self, task_visitor *visit, void *context)
{
    for (guint i = 0; i < self->routines->len; i++) {
        const fc_routine *routine = self->routines->pdata[i];
        for (guint j = 0; j < routine->all_tracks->len; j++) {
            const fc_track *track = routine->all_tracks->pdata[j];
            for (guint k = 0; k < track->tasks->len; k++)
                visit(context, routine, track, &g_array_index(track->tasks, fc_track_task, k));
        }
    }
}

static void note_use(void *program, const fc_routine *routine G_GNUC_UNUSED, const fc_track *track,
                     const fc_track_task *task)
{
    ((fc_program *)program)->shares |= task->kind == FC_TRACK_SHARE;
    if (task->kind != FC_TRACK_CALL)
        return;
    task->site->uses += track->members;
}

static void note_width(void *context, const fc_routine *routine G_GNUC_UNUSED,
                       const fc_track *track, const fc_track_task *task)
{
    widths *most = context;
    most->threads = MAX(most->threads, task->thread + 1);
    for (guint i = 0; task->kind == FC_TRACK_CALL && i < task->site->request.grouping->shapes->len;
         i++) {
        const fc_plan *plan = task->site->forms[i].plan;
        most->lanes[track->number] =
            MAX(most->lanes[track->number], plan ? fc_plan_lanes(plan) : 1);
    }
}

/* An operation has eight bits for its CPU, so the widest calls share some. */
static void number_cpus(fc_routines *self)
{
    widths most = {1, {0}};
    visit_tasks(self, note_width, &most);
    int count = most.threads;
    for (int track = 0; track < FC_CALL_TRACKS; count += most.lanes[track++])
        self->first_cpu[track] = count;
    self->program.cpus = MIN(count, UINT8_MAX + 1);
}

static uint8_t number_profiles(fc_routines *self, const fc_connection_profiles *profile)
{
    guint number = fc_profiles_find(self->profiles, profile);
    if (number > UINT8_MAX)
        fc_fail(self->diagnostics, FC_NOWHERE, FC_TOO_MANY_PROFILES);
    return (uint8_t)number;
}

/* Returns the tasks of all members in a step, and notes how often one track calls each site. */
static double count_tasks(const fc_routine *routine)
{
    double tasks = 0;
    for (guint i = 0; i < routine->all_tracks->len; i++) {
        const fc_track *track = routine->all_tracks->pdata[i];
        g_autofree int *calls = g_new0(int, g_hash_table_size(routine->sites) + 1);
        tasks += (double)track->tasks->len * track->members;
        for (guint j = 0; j < track->tasks->len; j++) {
            const fc_track_task *task = &g_array_index(track->tasks, fc_track_task, j);
            if (task->kind == FC_TRACK_CALL) {
                int count = ++calls[task->site->number];
                task->site->calls_of_member = MAX(task->site->calls_of_member, count);
            }
        }
    }
    return tasks;
}

static void choose_condensed_sites(fc_routines *self, const fc_job_state *job, GPtrArray *sites)
{
    const fc_routine *routine = job->routine;
    const fc_platform *platform = routine->environment->platform;
    double messages = 0;
    for (guint i = 0; i < sites->len; i++)
        messages += ((fc_call_site *)sites->pdata[i])->messages;
    if (self->tolerance == 0 || platform->primitives.are_used || messages < LEAST_CONDENSED)
        return;
    double tasks = count_tasks(routine);
    for (guint i = 0; i < sites->len; i++) {
        fc_call_site *site = sites->pdata[i];
        site->key = fc_hash(job - self->jobs, site->number);
        bool pays = site->messages >= LEAST_SITE_SHARE * tasks &&
                    (!fc_noise_is_on(&platform->noise) ||
                     (double)site->calls_of_member * routine->steps >= FC_LEAST_SAMPLED_CALLS);
        if (!pays || !fc_history_allows(self->attempt, site->key))
            continue;
        int nodes = fc_call_site_condense(site);
        self->program.bind = nodes > 0 ? fc_condenser_bind : self->program.bind;
        self->condenses_between_nodes |= nodes > 1;
    }
}

static void plan_calls(fc_routines *self, GPtrArray *sites, const fc_environment *environment)
{
    for (guint i = 0; i < sites->len && fc_is_ok(self->diagnostics); i++) {
        fc_call_site *site = sites->pdata[i];
        fc_call_site_plan(self->diagnostics, site, environment);
        for (guint j = 0; j < site->request.grouping->shapes->len; j++)
            if (site->forms[j].plan) {
                site->forms[j].profile = number_profiles(self, &site->forms[j].plan->profiles);
                self->program.extrapolated |= site->forms[j].plan->is_extrapolated;
            }
    }
}

/* A group's calls share its switches. */
static void add_switches(fc_routines *self, const fc_job_state *job, const GPtrArray *sites,
                         const fc_grouping *grouping, int index)
{
    const fc_group *group = &grouping->groups[index];
    fc_group_state *state = &job->groups[grouping->number][index];
    const fc_layout *layout = NULL;
    for (guint i = 0; i < sites->len; i++) {
        const fc_call_site *site = sites->pdata[i];
        const fc_plan *plan =
            site->request.grouping == grouping ? site->forms[group->shape].plan : NULL;
        if (plan)
            state->network_switches = MAX(state->network_switches, fc_plan_network_switches(plan));
        if (plan && plan->method.algorithm->in_nvswitch)
            layout = plan->layout;
    }
    state->first_switch = fc_program_endpoints(&self->program);
    for (int i = -state->network_switches; i < (layout ? layout->nodes : 0); i++) {
        int node = i < 0 ? -1
                         : fc_routine_location(job->routine,
                                               group->members[fc_layout_member(layout, i, 0)])
                               .node;
        g_array_append_val(self->switch_nodes, node);
        g_ptr_array_add(self->switch_groups, state);
        self->program.switches++;
    }
}

static void add_calls(fc_routines *self, fc_job_state *job)
{
    const GPtrArray *groupings = job->routine->groupings;
    g_autoptr(GPtrArray) sites = sites_of(job->routine);
    plan_calls(self, sites, job->routine->environment);
    choose_condensed_sites(self, job, sites);
    job->profile = number_profiles(self, &job->routine->profiles);
    for (guint i = 0; i < groupings->len; i++) {
        const fc_grouping *grouping = groupings->pdata[i];
        job->groups[i] = g_new0(fc_group_state, grouping->count);
        for (int group = 0; group < grouping->count; group++)
            add_switches(self, job, sites, grouping, group);
    }
}

/* The workers keep the ranks that they were placed as, and the servers come after all those. */
static void add_job(fc_routines *self, fc_job_state *job, fc_routine *routine)
{
    *job = (fc_job_state){.routine = routine,
                          .ranks = g_new(int, routine->locations->len),
                          .groups = g_new0(fc_group_state *, routine->groupings->len),
                          .primitives = &routine->environment->platform->primitives,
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
    double of_calls = fc_condenser_audit(self), of_repeats = 0;
    for (guint i = 0; i < self->routines->len; i++)
        of_repeats += fc_repeats_extend(self, &self->jobs[i]);
    return of_calls + of_repeats;
}

static char *locate(const fc_program *program G_GNUC_UNUSED, const fc_op *op)
{
    return g_strdup(op->context ? "a call of its step" : "a message of its step");
}

static void free_routines(fc_program *program)
{
    fc_routines *self = (fc_routines *)program;
    for (fc_job_state *job = self->jobs; job < self->jobs + self->routines->len; job++) {
        for (guint i = 0; i < job->routine->groupings->len; i++) {
            for (int j = 0;
                 job->groups[i] && j < ((fc_grouping *)job->routine->groupings->pdata[i])->count;
                 j++)
                fc_meetings_free(job->groups[i][j].meetings);
            g_free(job->groups[i]);
        }
        g_free(job->groups);
        g_free(job->ranks);
    }
    for (int rank = 0; self->members && rank < program->ranks; rank++)
        g_clear_pointer(&self->members[rank].marks, g_array_unref);
    g_clear_pointer(&self->condenser, fc_condenser_free);
    g_ptr_array_unref(self->routines);
    g_ptr_array_unref(self->stirred);
    g_ptr_array_unref(self->switch_groups);
    g_array_unref(self->locations);
    g_array_unref(self->profiles);
    g_array_unref(self->switch_nodes);
    g_free(self->jobs);
    g_free(self->members);
    g_free(self->tracks);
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
                                      .locate = locate,
                                      .progress = fc_steps_progress,
                                      .report = fc_steps_report,
                                      .apportion = fc_routines_apportion,
                                      .mark_timed = fc_steps_mark_timed,
                                      .free = free_routines},
                          .routines = routines,
                          .jobs = g_new(fc_job_state, routines->len),
                          .lagging_jobs = (int)routines->len,
                          .stirred = g_ptr_array_new(),
                          .locations =
                              g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(fc_location)),
                                                  placement->locations, placement->ranks),
                          .profiles = g_array_new(FALSE, FALSE, sizeof(fc_connection_profiles)),
                          .switch_nodes = g_array_new(FALSE, FALSE, sizeof(int)),
                          .switch_groups = g_ptr_array_new(),
                          .tolerance = environment->tolerance,
                          .noise = environment->platform->noise,
                          .attempt = environment->attempt,
                          .diagnostics = diagnostics};
    g_autoptr(fc_program) program = &self->program;
    for (guint i = 0; i < routines->len; i++)
        add_job(self, &self->jobs[i], routines->pdata[i]);
    program->ranks = (int)self->locations->len;
    visit_tasks(self, note_use, program);
    for (guint i = 0; i < routines->len && fc_is_ok(diagnostics); i++)
        add_calls(self, &self->jobs[i]);
    if (fc_program_endpoints(program) > FC_MAX_RANKS)
        fc_fail(diagnostics, FC_NOWHERE,
                "the ranks, servers and switches that reduce are above the limit of 2^24");
    if (!fc_is_ok(diagnostics))
        return NULL;
    for (guint i = 0; i < routines->len; i++)
        if (program->bind || self->jobs[i].routine->repeats->len)
            program->audit = audit;
    number_cpus(self);
    add_members(self);
    program->locations = (const fc_location *)(void *)self->locations->data;
    program->profiles = (const fc_connection_profiles *)(void *)self->profiles->data;
    program->switch_nodes = (const int *)(void *)self->switch_nodes->data;
    return g_steal_pointer(&program);
}
