/* One program's run on a platform, and the rehearsals that it may ask for on the way. */
#include "sim/engine/simulation.h"

#include "base/hash.h"
#include "sim/engine/deadlock.h"

typedef struct {
    const fc_kernel *kernel;
    fc_executor *executor;
    uint64_t instants, next_look;
    gint64 next_report_us;
} watched_run;

static fc_ticks step_and_report(void *model, fc_ticks now)
{
    enum { WORK_BETWEEN_LOOKS = 512, REPORT_US = 250000 };
    watched_run *self = model;
    uint64_t work = ++self->instants + self->executor->messages;
    if (work >= self->next_look) {
        self->next_look = work + WORK_BETWEEN_LOOKS;
        if (self->next_report_us && g_get_monotonic_time() >= self->next_report_us) {
            self->kernel->report(self->kernel->listener,
                                 self->executor->program->progress(self->executor->program));
            self->next_report_us = 0;
        }
        self->next_report_us =
            self->next_report_us ? self->next_report_us : g_get_monotonic_time() + REPORT_US;
    }
    return fc_executor_step(self->executor, now);
}

/* The ranks of a node take turns in the copies of a folded program. */
static void unfold_ends(const fc_executor *executor)
{
    const fc_location *locations = executor->fabric->locations;
    g_autofree fc_ticks *node_end = g_new0(fc_ticks, executor->fabric->platform->nodes);
    for (int rank = 0; rank < executor->program->ranks; rank++)
        node_end[locations[rank].node] =
            MAX(node_end[locations[rank].node], executor->rank_end[rank]);
    for (int rank = 0; rank < executor->program->ranks; rank++)
        executor->rank_end[rank] = node_end[locations[rank].node];
}

static unsigned uses_of_switches(const fc_program *program)
{
    unsigned uses = 0;
    for (int i = 0; i < program->switches; i++)
        uses |= program->switch_nodes[i] < 0 ? FC_USED_SHARP : FC_USED_NVLS;
    return uses;
}

/* A NIC's gap parts the messages of all the channels, which a folded program does not have. */
static bool has_gaps(const fc_program *program)
{
    const fc_connection_profiles *profile = program->profiles;
    return profile && (fc_profile_costs(&profile->network, 0).gap_s > 0 ||
                       fc_profile_costs(&profile->internal, 0).gap_s > 0);
}

static fc_rehearsal_notes rehearse(const fc_simulator *simulator, fc_program *call,
                                   const fc_rehearsal_group *group, fc_ticks *ends);

/* Takes the fabric. */
static fc_simulation *run_on(fc_diagnostics *diagnostics, fc_simulation_setup setup,
                             fc_fabric *fabric, fc_program *program)
{
    fc_simulation *self = g_new(fc_simulation, 1);
    *self = (fc_simulation){
        {fabric, setup.link_model->shares_links, rehearse}, setup, diagnostics, NULL};
    program->tolerance = setup.tolerance;
    program->may_skip = setup.tolerance > 0 && !fc_noise_is_on(&fabric->platform->noise) &&
                        !(setup.watches & FC_WATCH_TIMELINE);
    if (program->may_skip && program->fold && !has_gaps(program) && setup.link_model->shares_links)
        program->fold(program, fabric);
    if (program->bind)
        program->bind(program, &self->simulator);
    self->executor =
        fc_executor_new(setup.link_model, setup.new_solver, setup.kernel->new_resources, program,
                        fabric, setup.watches, diagnostics);
    watched_run run = {.kernel = setup.kernel,
                       .executor = self->executor,
                       .next_look = setup.kernel->report ? 0 : UINT64_MAX};
    setup.kernel->run(step_and_report, &run);
    if (fc_is_ok(diagnostics))
        fc_deadlock_check(self->executor);
    fc_platform_note_use(fabric->platform, fabric->uses | uses_of_switches(program));
    if (program->copies > 1)
        unfold_ends(self->executor);
    return self;
}

fc_simulation *fc_simulate(fc_diagnostics *diagnostics, fc_simulation_setup setup,
                           const fc_platform *platform, const fc_placement *placement,
                           uint64_t seed, fc_program *program)
{
    fc_placement placed = *placement;
    if (program->locations)
        placed =
            (fc_placement){program->ranks, placement->nodes, (fc_location *)program->locations};
    fc_fabric *fabric = fc_fabric_new(platform, &placed, seed);
    fc_fabric_add_switches(fabric, program->switch_nodes, program->switches);
    return run_on(diagnostics, setup, fabric, program);
}

void fc_simulation_free(fc_simulation *self)
{
    fc_executor_free(self->executor);
    fc_fabric_free(self->simulator.fabric);
    g_free(self);
}

/* By the group's own numbers. Their late starts are long over. */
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

/* SimGrid's kernel is in the middle of the outer run, so a rehearsal has the plain one. */
static fc_rehearsal_notes rehearse(const fc_simulator *simulator, fc_program *call,
                                   const fc_rehearsal_group *group, fc_ticks *ends)
{
    const fc_simulation *outer = (const fc_simulation *)simulator;
    const fc_fabric *whole = simulator->fabric;
    g_autoptr(GArray) slow_ranks = slow_ranks_in(whole->platform, group);
    fc_platform platform = *whole->platform;
    platform.slow_ranks = slow_ranks;

    fc_fabric *fabric = fc_fabric_new(&platform, &group->placement, whole->seed);
    fabric->outer_ranks = group->ranks;
    fabric->outer_channel = group->first_channel;
    fabric->noise_seed = fc_hash(whole->seed, group->draw);
    fc_fabric_add_switches(fabric, call->switch_nodes, call->switches);
    fabric->aggregation_s = whole->aggregation_s;

    fc_simulation_setup setup = {&fc_plain_kernel, outer->setup.link_model,
                                 fc_incremental_solver_new,
                                 group->takes_shortcuts ? outer->setup.tolerance : 0,
                                 outer->setup.watches & FC_WATCH_CAUSES};
    g_autoptr(fc_simulation) done = run_on(outer->diagnostics, setup, fabric, call);
    const fc_executor *executor = done->executor;
    memcpy(ends, executor->rank_end, call->ranks * sizeof *ends);
    fc_rehearsal_notes notes = {.nic_time = executor->nic_time,

                                .cpu_s =
                                    executor->jitter ? fc_jitter_worked_s(executor->jitter) : 0};
    if (executor->observer && fc_is_ok(outer->diagnostics))
        notes.causes = fc_observer_causes(executor->observer);
    /* The NICs were as busy in what was skipped or folded as in the rest. */
    double scale =
        MAX(call->copies, 1) * (1 + (executor->now > 0 ? call->skipped.time / executor->now : 0));
    notes.nic_time = (fc_nic_time){scale * notes.nic_time.sending, scale * notes.nic_time.alone};
    return notes;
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
    int ranks = program->ranks, copies = MAX(program->copies, 1);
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
