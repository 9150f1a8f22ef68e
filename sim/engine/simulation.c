/* One program's run on a platform, and the rehearsals that it may ask for on the way. */
#include "sim/engine/simulation.h"

#include "base/hash.h"
#include "sim/engine/deadlock.h"
#include "sim/engine/schedulers.h"

typedef struct {
    const fc_progress_listener *progress; /* may be NULL */
    fc_executor *executor;
    uint64_t instants, next_check; /* the latter counts instants plus messages */
    gint64 next_report_us;         /* 0 until the first check */
} stepper;

/* Reading the real time costs more than an instant does, so it is done only now and then. */
static void report_progress(stepper *self)
{
    enum { WORK_BETWEEN_CHECKS = 512, REPORT_US = 250000 };
    uint64_t work = ++self->instants + self->executor->messages;
    if (work < self->next_check)
        return;
    self->next_check = work + WORK_BETWEEN_CHECKS;
    if (g_get_monotonic_time() < self->next_report_us)
        return;
    const fc_program *program = self->executor->program;
    if (self->next_report_us)
        self->progress->report(self->progress, program->progress(program));
    self->next_report_us = g_get_monotonic_time() + REPORT_US;
}

static fc_ticks step(void *context, fc_ticks now)
{
    stepper *self = context;
    if (self->progress)
        report_progress(self);
    return fc_executor_step(self->executor, now);
}

/* A folded program simulates one of several copies, in which the ranks of a node swap roles. With
 * all the copies, each rank would end when the last rank of its node, or of that node's mirror
 * image, does. */
static void unfold_ends(const fc_executor *executor)
{
    const fc_location *locations = executor->fabric->locations;
    g_autofree fc_ticks *node_end = g_new0(fc_ticks, executor->fabric->platform->nodes);
    for (int rank = 0; rank < executor->program->ranks; rank++)
        node_end[locations[rank].node] =
            MAX(node_end[locations[rank].node], executor->rank_end[rank]);
    for (int rank = 0, opposite = executor->program->ranks - 1; opposite >= 0; rank++, opposite--)
        executor->rank_end[rank] =
            MAX(node_end[locations[rank].node],
                executor->program->is_mirrored ? node_end[locations[opposite].node] : 0);
}

/* A rank of the first block has also received in the names of its copies. */
static void copy_ends_to_blocks(const fc_executor *executor)
{
    const fc_program *program = executor->program;
    fc_ticks *ends = executor->rank_end;
    for (int rank = 0; rank < program->ranks; rank++) {
        fc_ticks *simulated = &ends[fc_simulated_rank(program, rank)];
        *simulated = MAX(*simulated, ends[rank]);
    }
    for (int rank = 0; rank < program->ranks; rank++)
        ends[rank] = ends[fc_simulated_rank(program, rank)];
}

static unsigned uses_of_switches(const fc_program *program)
{
    unsigned uses = 0;
    for (int i = 0; i < program->switches; i++)
        uses |= program->switch_nodes[i] < 0 ? FC_USED_SHARP : FC_USED_NVLS;
    return uses;
}

static fc_rehearsal_notes rehearse(const fc_simulator *simulator, fc_program *call,
                                   const fc_rehearsal_group *group, fc_ticks *ends);

/* Lets the program take the shortcuts that the tolerance, the noise and the link model allow. */
static void offer_shortcuts(const fc_simulation *self, fc_program *program)
{
    const fc_link_model *model = self->setup.link_model;
    fc_fabric *fabric = self->simulator.fabric;
    bool may_leave_out = self->setup.tolerance > 0 && !fc_noise_is_on(&fabric->platform->noise) &&
                         !(self->setup.watches & FC_WATCH_TIMELINE);
    program->tolerance = self->setup.tolerance;
    program->may_skip = may_leave_out && model->allows_skipping;
    program->shared_fabric =
        model->shares_links && !fc_router_follows_demand(fabric->router) ? fabric : NULL;
    /* Folding maps neither the parts of a divided route nor virtual lanes. */
    bool has_plain_routes =
        !model->has_buffers || (fabric->units == 1 && !fabric->platform->has_virtual_lanes);
    if (may_leave_out && model->allows_folding && has_plain_routes && program->fold)
        program->fold(program, fabric);
    /* An observer would credit the few messages, ranks and links with the work of all. */
    if (may_leave_out && model->allows_abridging && !self->setup.watches &&
        !self->setup.uses_simgrid_solver && program->abridge)
        program->abridge(program, fabric);
    if (model->allows_condensing && program->bind)
        program->bind(program, &self->simulator);
}

static fc_fabric *new_fabric(const fc_link_model *model, const fc_platform *platform,
                             const fc_placement *placement, uint64_t seed)
{
    return model->needs_real_paths ? fc_fabric_new_unpooled(platform, placement, seed)
                                   : fc_fabric_new(platform, placement, seed);
}

/* The simulation takes over the fabric. */
static fc_simulation *run_on(fc_diagnostics *diagnostics, fc_simulation_setup setup,
                             fc_fabric *fabric, fc_program *program)
{
    const fc_kernel *kernel = setup.kernel;
    fc_simulation *self = g_new(fc_simulation, 1);
    *self = (fc_simulation){
        {fabric, setup.link_model->shares_links, rehearse}, setup, diagnostics, NULL};
    offer_shortcuts(self, program);
    fc_executor_setup parts = {
        setup.link_model->new_network ? &fc_messaging_scheduler : &fc_loggopsim_scheduler,
        setup.link_model,
        setup.uses_simgrid_solver ? kernel->new_simgrid_solver : fc_default_solver_new,
        kernel->new_resources,
        setup.watches,
        setup.trees,
        setup.early_end};
    self->executor = fc_executor_new(&parts, program, fabric, diagnostics);
    kernel->run(step, &(stepper){.progress = kernel->progress, .executor = self->executor});
    if (fc_is_ok(diagnostics)) {
        g_assert(fc_events_next_time(&self->executor->events) == FC_NEVER);
        fc_deadlock_check(self->executor);
    }
    fc_platform_note_use(fabric->platform, fabric->uses | uses_of_switches(program));
    if (program->copies > 1)
        unfold_ends(self->executor);
    if (program->block_ranks) {
        copy_ends_to_blocks(self->executor);
        program->may_break_symmetry |= fc_ties_were_found(self->executor->ties);
    }
    return self;
}

fc_simulation *fc_simulate(fc_diagnostics *diagnostics, fc_simulation_setup setup,
                           const fc_platform *platform, const fc_placement *placement,
                           uint64_t seed, fc_program *program)
{
    setup.link_model = fc_link_model_on(setup.link_model, platform);
    setup.trees = setup.watches && setup.link_model->has_buffers ? fc_trees_new() : NULL;
    fc_placement placed = *placement;
    if (program->locations)
        placed =
            (fc_placement){program->ranks, placement->nodes, (fc_location *)program->locations};
    fc_fabric *fabric = new_fabric(setup.link_model, platform, &placed, seed);
    fc_fabric_add_switches(fabric, program->switch_nodes, program->switches);
    return run_on(diagnostics, setup, fabric, program);
}

void fc_simulation_free(fc_simulation *self)
{
    fc_executor_free(self->executor);
    if (!self->simulator.fabric->outer_ranks)
        g_clear_pointer(&self->setup.trees, fc_trees_free);
    fc_fabric_free(self->simulator.fabric);
    g_free(self);
}

/* The group's slow ranks, by its own numbers. They keep their slowdown but not their late start,
 * which is over before the call. */
static GArray *slow_ranks_in(const fc_platform *platform, const fc_rehearsal_group *group)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(fc_slow_rank));
    for (guint i = 0; i < platform->slow_ranks->len; i++) {
        fc_slow_rank slow = g_array_index(platform->slow_ranks, fc_slow_rank, i);
        for (int rank = 0; rank < group->placement.ranks; rank++)
            if (group->ranks[rank] == slow.rank)
                g_array_append_vals(found, &(fc_slow_rank){rank, slow.slowdown, 0}, 1);
    }
    return found;
}

static fc_rehearsal_notes notes_of(const fc_executor *executor)
{
    const fc_program *call = executor->program;
    /* The NICs were as busy in what was skipped or folded as in the rest. */
    double scale =
        fc_program_fold(call) * (1 + (executor->now > 0 ? call->skipped.time / executor->now : 0));
    fc_rehearsal_notes notes = {
        .nic_time = {scale * executor->nic_time.sending, scale * executor->nic_time.alone},
        .cpu_s = executor->jitter ? fc_jitter_worked_s(executor->jitter) : 0};
    if (executor->observer && fc_is_ok(executor->diagnostics))
        notes.causes = fc_observer_causes(executor->observer);
    return notes;
}

typedef struct {
    const fc_simulation *outer;
    fc_program *call;
    const fc_rehearsal_group *group;
} rehearsal;

/* The call has a fabric of its own, with the routes that it would have in the outer run. */
static fc_rehearsal_notes run_rehearsal(const rehearsal *self, const fc_kernel *kernel,
                                        fc_ticks *ends)
{
    const fc_rehearsal_group *group = self->group;
    const fc_fabric *whole = self->outer->simulator.fabric;
    g_autoptr(GArray) slow_ranks = slow_ranks_in(whole->platform, group);
    fc_platform platform = *whole->platform;
    platform.slow_ranks = slow_ranks;

    fc_simulation_setup setup = self->outer->setup;
    setup.kernel = kernel;
    setup.tolerance = group->takes_shortcuts ? setup.tolerance : 0;
    setup.watches &= FC_WATCH_CAUSES;

    fc_fabric *fabric = new_fabric(setup.link_model, &platform, &group->placement, whole->seed);
    fabric->outer_ranks = group->ranks;
    fabric->mpi_profiles = whole->mpi_profiles;
    fabric->outer_channel = group->first_channel;
    fabric->noise_seed = fc_hash(whole->seed, group->draw);
    fc_fabric_add_switches(fabric, self->call->switch_nodes, self->call->switches);
    fabric->aggregation_s = whole->aggregation_s;

    g_autoptr(fc_simulation) done = run_on(self->outer->diagnostics, setup, fabric, self->call);
    memcpy(ends, done->executor->rank_end, self->call->ranks * sizeof *ends);
    return notes_of(done->executor);
}

/* All that the outer run needs from a rehearsal in a copy of the process. */
typedef struct {
    fc_rehearsal_notes notes;
    unsigned uses;
    int error_code; /* 0 if there was no error */
    char error[1024];
    fc_ticks ends[];
} copied_rehearsal;

static void run_rehearsal_in_copy(void *context, void *result)
{
    const rehearsal *self = context;
    copied_rehearsal *copied = result;
    fc_kernel kernel = *self->outer->setup.kernel;
    kernel.progress = NULL;
    copied->notes = run_rehearsal(self, &kernel, copied->ends);
    const fc_usage *usage = self->outer->simulator.fabric->platform->usage;
    copied->uses = usage ? usage->uses : 0;
    const GError *error = self->outer->diagnostics->error;
    if (error) {
        copied->error_code = error->code;
        g_strlcpy(copied->error, error->message, sizeof copied->error);
    }
}

/* SimGrid's kernel is in the middle of the outer run. So a rehearsal has the plain kernel or, if it
 * needs SimGrid's solver, a copy of the process. */
static fc_rehearsal_notes rehearse(const fc_simulator *simulator, fc_program *call,
                                   const fc_rehearsal_group *group, fc_ticks *ends)
{
    const fc_simulation *outer = (const fc_simulation *)simulator;
    rehearsal self = {outer, call, group};
    if (!outer->setup.uses_simgrid_solver)
        return run_rehearsal(&self, &fc_plain_kernel, ends);

    size_t ends_bytes = call->ranks * sizeof *ends, bytes = sizeof(copied_rehearsal) + ends_bytes;
    g_autofree copied_rehearsal *copied = g_malloc0(bytes);
    if (!outer->setup.kernel->call_in_copy(run_rehearsal_in_copy, &self, copied, bytes)) {
        copied->error_code = FC_ERROR_SYSTEM;
        g_strlcpy(copied->error, "a rehearsal with SimGrid's solver failed; give --tolerance 0",
                  sizeof copied->error);
    }
    if (copied->error_code && fc_is_ok(outer->diagnostics))
        outer->diagnostics->error =
            g_error_new_literal(FC_ERROR, copied->error_code, copied->error);
    fc_platform_note_use(simulator->fabric->platform, copied->uses);
    memcpy(ends, copied->ends, ends_bytes);
    return copied->notes;
}

/* How many times as long the NICs took to send as they would have alone, to three places. */
static double congestion_of(const fc_executor *executor)
{
    fc_nic_time own = executor->nic_time, condensed = executor->program->skipped.nic_time;
    fc_ticks alone = own.alone + condensed.alone;
    return alone > 0 ? MAX(round((own.sending + condensed.sending) / alone * 1000) / 1000, 1) : 1;
}

json_t *fc_simulation_result(const fc_simulation *self, bool reports_ranks)
{
    const fc_executor *executor = self->executor;
    const fc_program *program = executor->program;
    int ranks = program->ranks, copies = fc_program_fold(program);
    json_int_t messages = (json_int_t)(executor->messages + program->skipped.messages) * copies;
    double network_bytes = (executor->network_bytes + program->skipped.network_bytes) * copies;
    fc_ticks last = 0, sum = 0;
    json_t *rank_times = reports_ranks ? json_array() : NULL;
    for (int rank = 0; rank < ranks; rank++) {
        last = MAX(last, executor->rank_end[rank]);
        sum += executor->rank_end[rank];
        if (rank_times)
            json_array_append_new(rank_times, json_real(fc_to_seconds(executor->rank_end[rank])));
    }
    json_t *congestion = executor->model->shares_links ? json_real(congestion_of(executor)) : NULL;
    return json_pack("{sfsfsIsosIso*so*}", "time_s", fc_to_seconds(last), "mean_rank_time_s",
                     fc_to_seconds(sum / ranks), "messages", messages, "network_bytes",
                     fc_json_count(network_bytes), "skipped_messages",
                     messages - (json_int_t)executor->messages, "congestion", congestion,
                     "rank_time_s", rank_times);
}
