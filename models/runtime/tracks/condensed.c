/* Runs condensed calls. */
#include "models/runtime/tracks/condensed.h"

#include "base/hash.h"
#include "models/runtime/collective/run.h"

/* Up to so many messages in all, every new pattern of entries is rehearsed. */
static const double CHEAP_MESSAGES = 250000;

/* A smaller call is rehearsed without shortcuts. They would hide the rounding errors from which a
 * chaotic call drifts apart, when it is called again and again. */
static const double LARGE_CALL_MESSAGES = 50000;

/* The share of the tolerance that a replay may use up, since the audit has to find room for all. */
static const double REPLAY_SHARE = 1.0 / 8;

struct fc_condensed {
    fc_call_series *series; /* NULL for a barrier that costs nothing */
    uint64_t number;        /* in the series */
    fc_claimant claimant;
    fc_causes causes;
    int exited;
    fc_ticks entries[];
};

static void free_series(void *memory)
{
    fc_call_series *self = memory;
    g_free(self->group.placement.locations);
    g_free((int *)self->group.ranks);
    g_free(self->switch_nodes);
    g_free(self->sends);
    fc_footprint_clear(&self->footprint);
    g_clear_pointer(&self->disturbed, g_array_unref);
    g_free(self);
}

/* Where only calls inside a node are condensed, most messages between nodes need not be followed.
 * Those that are relayed to another rank's NIC, or staged, pass links inside their node too. */
static bool can_meet_claims(const fc_condenser *self, const fc_op *send)
{
    const fc_fabric *fabric = self->simulator->fabric;
    fc_location from = fabric->locations[send->rank], to = fabric->locations[send->peer];
    return self->routines->condenses_between_nodes || from.node == to.node ||
           (send->flags & FC_OP_RELAYED && from.slot != to.slot) || fabric->platform->node.staged;
}

static void message_began(fc_traffic_listener *listener, const fc_op *send)
{
    const fc_condenser *self = (const fc_condenser *)listener;
    if (can_meet_claims(self, send))
        fc_claims_admit(self->claims, send);
}

static fc_ticks message_ended(fc_traffic_listener *listener, const fc_op *send, fc_ticks start,
                              fc_ticks end)
{
    const fc_condenser *self = (const fc_condenser *)listener;
    fc_interference met = can_meet_claims(self, send)
                              ? fc_claims_dismiss(self->claims, send, start, end)
                              : (fc_interference){0};
    fc_uncertainty_send(self->routines, send, end + met.delay, met.uncertainty);
    return met.delay;
}

/* Without shared links a rank's messages take turns at one port, which no link of a mesh shows. */
void fc_condenser_bind(fc_program *program, const fc_simulator *simulator)
{
    if (!simulator->shares_links && simulator->fabric->platform->node.internal_mesh)
        return;
    fc_condenser *self = ((fc_routines *)program)->condenser = g_new(fc_condenser, 1);
    *self =
        (fc_condenser){.listener = {message_began, message_ended},
                       .routines = (fc_routines *)program,
                       .simulator = simulator,
                       .claims = fc_claims_new(program, simulator->fabric, simulator->shares_links),
                       .series = g_ptr_array_new_with_free_func(free_series),
                       .switch_uncertainty = g_new0(fc_ticks, program->switches)};
    program->traffic = &self->listener;
}

void fc_condenser_free(fc_condenser *self)
{
    fc_claims_free(self->claims);
    g_ptr_array_unref(self->series);
    g_free(self->switch_uncertainty);
    g_free(self);
}

static void locate_group(const fc_routines *self, const fc_meeting *meeting, fc_call_series *series)
{
    const fc_plan *plan = meeting->form->plan;
    int size = meeting->group->size, *ranks = g_new(int, size);
    fc_location *locations = g_new(fc_location, size);
    for (int position = 0; position < size; position++) {
        ranks[position] = fc_meeting_endpoint(meeting, position);
        locations[position] = self->program.locations[ranks[position]];
    }
    series->group = (fc_rehearsal_group){{size, plan->nodes, locations},
                                         ranks,
                                         fc_meeting_first_channel(meeting),
                                         meeting->form->tally.messages > LARGE_CALL_MESSAGES,
                                         0};
    series->switch_nodes = g_new(int, fc_plan_switches(plan));
    for (int i = 0; i < fc_plan_switches(plan); i++)
        series->switch_nodes[i] = fc_routines_node(self, fc_meeting_endpoint(meeting, size + i));
}

/* Groups may share rehearsals only if their slow ranks stand in the same places. */
static uint64_t sign_slow_ranks(const fc_routines *self, const fc_meeting *meeting,
                                const fc_call_site *site, int group_index, uint64_t signature)
{
    const GArray *slow_ranks = site->platform.slow_ranks;
    const fc_grouping *grouping = site->request.grouping;
    for (guint i = 0; i < slow_ranks->len; i++) {
        fc_slow_rank slow = g_array_index(slow_ranks, fc_slow_rank, i);
        const fc_member_state *own =
            slow.rank < self->program.ranks ? &self->members[slow.rank] : NULL;
        if (own && own->job == meeting->job && own->member < own->job->routine->workers &&
            grouping->group_of[own->member] == group_index && slow.slowdown != 1)
            signature = fc_hash(fc_hash(signature, grouping->position_of[own->member]), i);
    }
    return signature;
}

static fc_call_series *new_series(fc_routines *self, const fc_meeting *meeting, fc_call_site *site,
                                  int group_index)
{
    const fc_condenser *condenser = self->condenser;
    const GArray *connections = meeting->form->connections;
    fc_call_series *series = g_new(fc_call_series, 1);
    *series = (fc_call_series){.site = site,
                               .form = meeting->form,
                               .key = fc_hash(fc_hash(site->key, group_index), meeting->track),
                               .sends = g_new(fc_op, connections->len)};
    g_ptr_array_add(condenser->series, series);
    locate_group(self, meeting, series);
    for (guint i = 0; i < connections->len; i++) {
        series->sends[i] = g_array_index(connections, fc_connection, i).send;
        fc_meeting_translate(self, meeting, &series->sends[i]);
    }
    int size = meeting->group->size;
    if (fc_footprint_trace(&series->footprint, &self->program, condenser->simulator->fabric,
                           condenser->claims, connections, series->sends,
                           &series->group.placement)) {
        uint64_t key =
            fc_hash(fc_hash(site->key, meeting->form->profile), series->footprint.signature);
        series->rehearsals =
            fc_history_rehearsals(fc_history_of(self->attempt),
                                  sign_slow_ranks(self, meeting, site, group_index, key), size);
    }
    if (!self->program.skipped.listener)
        g_clear_pointer(&series->sends, g_free);
    return series;
}

static fc_call_series *series_of(fc_routines *self, const fc_meeting *meeting, fc_call_site *site,
                                 int group_index)
{
    if (!site->series)
        site->series =
            g_new0(fc_call_series *, (size_t)site->request.grouping->count * FC_CALL_TRACKS);
    fc_call_series **own = &site->series[(size_t)group_index * FC_CALL_TRACKS + meeting->track];
    if (!*own)
        *own = new_series(self, meeting, site, group_index);
    return *own;
}

void fc_condensed_open(fc_routines *self, fc_meeting *meeting, fc_call_site *site, int group_index)
{
    fc_call_series *series = NULL;
    if (meeting->form->plan) {
        if (!self->condenser || !meeting->form->connections)
            return;
        series = series_of(self, meeting, site, group_index);
        uint64_t number = series->calls++;
        if (!series->rehearsals || !fc_history_allows(self->attempt, fc_hash(series->key, number)))
            return;
        series->condensed_calls++;
        const fc_tally *tally = &meeting->form->tally;
        fc_tally_add(&meeting->job->sent, *tally);
        meeting->job->skipped_messages += tally->messages;
    }
    meeting->condensed =
        g_malloc(sizeof(struct fc_condensed) + meeting->group->size * sizeof(fc_ticks));
    *meeting->condensed =
        (struct fc_condensed){.series = series, .number = series ? series->calls - 1 : 0};
}

typedef struct {
    fc_rehearsal_request request;
    fc_routines *routines;
    const fc_call_series *series;
} series_request;

static void rehearse(const fc_rehearsal_request *request, uint64_t draw, fc_rehearsal *out)
{
    const series_request *self = (const series_request *)request;
    const fc_simulator *simulator = self->routines->condenser->simulator;
    fc_rehearsal_group group = self->series->group;
    group.draw = fc_hash(self->series->key, draw);
    int ranks = group.placement.ranks;
    g_autofree fc_ticks *starts = g_new(fc_ticks, ranks);
    fc_ticks first = 0;
    for (int rank = 0; rank < ranks; rank++)
        first = MIN(first, out->entries[rank]);
    for (int rank = 0; rank < ranks; rank++)
        starts[rank] = out->entries[rank] - first;
    g_autoptr(fc_program) call =
        fc_plan_program(self->routines->diagnostics, self->series->form->plan);
    if (!call)
        return;
    fc_program_start_at(call, starts);
    call->switch_nodes = self->series->switch_nodes;
    out->notes = simulator->rehearse(simulator, call, &group, out->exits);
    for (int rank = 0; rank < ranks; rank++)
        out->exits[rank] = MAX(out->exits[rank] + first, 0);
    fc_history_of(self->routines->attempt)->rehearsed_messages +=
        self->series->form->tally.messages;
}

static fc_replay choose_replay(fc_routines *self, const fc_meeting *meeting)
{
    const fc_call_series *series = meeting->condensed->series;
    const fc_call_history *history = fc_history_of(self->attempt);
    const fc_member_state *first_member = &self->members[series->group.ranks[0]];
    double calls = (double)series->site->calls_of_member * meeting->job->routine->steps;
    series_request own = {
        {.group = &series->group,
         .entries = meeting->condensed->entries,
         .tolerance = REPLAY_SHARE * self->tolerance,
         .interval = (self->now - first_member->began) /
                     MIN(calls, MAX((double)series->calls, FC_LEAST_SAMPLED_CALLS)),
         .insists = history->insists || history->rehearsed_messages < CHEAP_MESSAGES,
         .is_for_fit = self->attempt->is_for_fit,
         .noise = &series->site->platform.noise,
         .calls = calls,
         .rehearse = rehearse},
        self,
        series};
    return fc_rehearsals_choose(series->rehearsals, &own.request);
}

static fc_track_state *track_at(const fc_routines *self, const fc_meeting *meeting, int position)
{
    return &self->members[fc_meeting_endpoint(meeting, position)].tracks[meeting->track];
}

/* Replaces the call's entries by its exits, counted from now. Each exit depends on every entry, and
 * so takes on the uncertainty of them all. */
static void replay(fc_routines *self, fc_meeting *meeting)
{
    struct fc_condensed *call = meeting->condensed;
    int size = meeting->group->size;
    fc_ticks uncertainty = 0;
    for (int position = 0; position < size; position++) {
        call->entries[position] -= self->now;
        uncertainty = MAX(uncertainty,
                          call->entries[position] + track_at(self, meeting, position)->uncertainty);
    }
    if (call->series) {
        fc_replay chosen = choose_replay(self, meeting);
        const fc_rehearsal *rehearsal = chosen.rehearsal;
        memcpy(call->entries, rehearsal->exits, size * sizeof(fc_ticks));
        uncertainty += chosen.uncertainty;
        fc_tally_add(&self->members[call->series->group.ranks[0]].account.sent,
                     meeting->form->tally);
        call->claimant.duration = rehearsal->duration;
        call->causes = rehearsal->notes.causes;
        self->condenser->has_estimates |= chosen.is_estimate;
        self->program.skipped.nic_time.sending += rehearsal->notes.nic_time.sending;
        self->program.skipped.nic_time.alone += rehearsal->notes.nic_time.alone;
    } else {
        memset(call->entries, 0, size * sizeof(fc_ticks));
    }
    for (int position = 0; position < size; position++) {
        fc_track_state *track = track_at(self, meeting, position);
        track->uncertainty = uncertainty;
        track->clock = self->now;
    }
}

typedef struct {
    fc_claim *first;
    int count;
} claim_list;

/* Those that a rank holds or releases, when `before` others have entered or exited. In a single
 * node the first to do so acts for all. */
static claim_list claims_of(const fc_call_series *series, int position, int before)
{
    const fc_footprint *footprint = &series->footprint;
    const int *bounds =
        &footprint->first_claim[series->group.placement.nodes == 1 ? before : position];
    return (claim_list){footprint->claims + bounds[0], bounds[1] - bounds[0]};
}

void fc_condensed_enter(fc_routines *self, fc_meeting *meeting, int position)
{
    struct fc_condensed *call = meeting->condensed;
    call->entries[position] = self->now;
    if (call->series) {
        fc_ticks since = self->now + fc_to_ticks(meeting->form->plan->launch_s);
        claim_list own = claims_of(call->series, position, meeting->entered - 1);
        for (int i = 0; i < own.count; i++)
            fc_claim_hold(self->condenser->claims, &own.first[i], &call->claimant, since);
    }
    int size = meeting->group->size;
    if (meeting->entered < size)
        return;
    replay(self, meeting);
    const fc_ticks *exits = call->entries;
    for (int first = 0, next = 0; first < size; first = next) {
        while (next < size && exits[next] == exits[first])
            next++;
        fc_ops_add(self->ready, (fc_op){.kind = FC_OP_PAUSE,
                                        .seconds = fc_to_seconds(exits[first]),
                                        .rank = first,
                                        .token = (uint32_t)(next - first)});
    }
}

void fc_condensed_exit(fc_routines *self, fc_meeting *meeting, int position)
{
    struct fc_condensed *call = meeting->condensed;
    fc_call_series *series = call->series;
    if (!series)
        return;
    claim_list own = claims_of(series, position, call->exited++);
    for (int i = 0; i < own.count; i++)
        fc_claim_release(self->condenser->claims, &own.first[i], self->now);
    if (call->claimant.disturbance == 0)
        return;
    track_at(self, meeting, position)->uncertainty += call->claimant.disturbance;
    if (!series->disturbed)
        series->disturbed = g_array_new(FALSE, FALSE, sizeof call->number);
    guint count = series->disturbed->len;
    if (count == 0 || g_array_index(series->disturbed, uint64_t, count - 1) != call->number)
        g_array_append_val(series->disturbed, call->number);
}

fc_causes fc_condensed_causes(const fc_meeting *meeting)
{
    return meeting->condensed->causes;
}
