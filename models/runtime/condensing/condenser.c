/* Runs condensed calls: claims their links, replays their rehearsals, and passes on uncertainty. */
#include "base/hash.h"
#include "models/runtime/condensing/series.h"

/* Up to so many messages in all, every new pattern of entries is rehearsed. Whoever gives a wider
 * tolerance than the usual one is in more of a hurry. */
static double cheap_messages(const fc_condenser_client *client)
{
    static const double USUAL_MESSAGES = 250000, USUAL_TOLERANCE = 0.005;
    return client->attempt->is_for_ranking
               ? 0
               : USUAL_MESSAGES * pow(MIN(USUAL_TOLERANCE / client->tolerance, 1), 2);
}

/* The share of the tolerance that a replay may use up, since the audit has to find room for all. */
static const double REPLAY_SHARE = 1.0 / 8;

/* What it may use up in a run that only ranks candidates. */
static const double RANKING_TOLERANCE = 0.02;

typedef struct fc_condensed_call {
    fc_call_series *series;
    uint64_t number; /* in the series */
    fc_ticks launch; /* its plan's */
    fc_claimant claimant;
    fc_causes causes;
    int left; /* members */
} condensed_call;

/* A link that caches registrations makes the first call dearer than the later ones. */
static bool remembers_calls(const fc_link *link)
{
    return link && link->registration.cache &&
           (link->registration.fixed_s > 0 || link->registration.s_per_byte > 0);
}

/* A replay begins when the last rank enters, so no rank may be able to leave before that. */
bool fc_can_condense(fc_prepared_call *call)
{
    enum { LEAST_MESSAGES_PER_RANK = 6 }; /* below which a replay saves nothing */
    const fc_plan *plan = call->plan;
    return fc_collective_keeps_in_step(&fc_collectives[plan->method.algorithm->collective]) &&
           fc_prepared_tally(call).messages >= (double)LEAST_MESSAGES_PER_RANK * plan->call.ranks &&
           (plan->profiles.network.link || !(remembers_calls(plan->platform->link) ||
                                             remembers_calls(plan->platform->node.internal)));
}

static bool gains_by_folding(fc_prepared_call *call)
{
    return fc_plan_has_copies(call->plan) &&
           fc_prepared_tally(call).messages > FC_LARGE_CALL_MESSAGES;
}

static void open_call(fc_condenser_hooks *hooks, fc_instance *instance, fc_condensed_site *site)
{
    fc_condenser *self = (fc_condenser *)hooks;
    if ((site->only_to_fold && !gains_by_folding(instance->call)) ||
        !fc_can_condense(instance->call))
        return;
    fc_call_series *series = fc_series_of(self, instance, site);
    uint64_t number = series->calls++;
    if (!series->rehearsals ||
        !fc_history_allows(self->client.attempt, fc_hash(series->key, number)))
        return;
    series->condensed_calls++;
    instance->condensed = g_new(condensed_call, 1);
    *instance->condensed =
        (condensed_call){.series = series,
                         .number = number,
                         .launch = fc_to_ticks(instance->call->plan->launch_s *
                                               instance->call->plan->correction.factor)};
}

typedef struct {
    fc_claim *first;
    int count;
} claim_list;

/* The claims that a member holds or releases, when `before` others have already done so. Inside a
 * single node the first member to come acts for all. */
static claim_list claims_of(const fc_condenser *self, const fc_call_series *series, int position,
                            int before)
{
    const fc_footprint *footprint = &series->footprint;
    const int *bounds =
        &footprint->first_claim[series->group.placement.nodes == 1 ? before : position];
    claim_list own = {footprint->claims + bounds[0], bounds[1] - bounds[0]};
    fc_claims_prefetch(self->claims, own.first, own.count);
    return own;
}

static void claim_links(fc_condenser_hooks *hooks, fc_instance *instance, int position)
{
    const fc_condenser *self = (const fc_condenser *)hooks;
    condensed_call *call = instance->condensed;
    fc_ticks since = instance->members[position].time + call->launch;
    claim_list own = claims_of(self, call->series, position, instance->begun - 1);
    for (int i = 0; i < own.count; i++)
        fc_claim_hold(self->claims, &own.first[i], &call->claimant, since);
}

static bool may_drift(const fc_condenser *self, const fc_call_series *series)
{
    return series->site->only_to_fold &&
           fc_plan_may_drift(series->call->plan, self->client.tolerance);
}

typedef struct {
    fc_rehearsal_request request;
    const fc_condenser *condenser;
    const fc_call_series *series;
} series_request;

static void rehearse(const fc_rehearsal_request *request, uint64_t draw, fc_rehearsal *out)
{
    const fc_condenser *self = ((const series_request *)request)->condenser;
    const fc_call_series *series = ((const series_request *)request)->series;
    fc_rehearsal_group group = series->group;
    group.draw = fc_hash(series->key, draw);
    /* The back-pressure solver's own shortcut is enough to set channels drifting. */
    group.takes_shortcuts &=
        !(series->call->plan->platform->flow_control == FC_LOSSLESS && may_drift(self, series));
    int ranks = group.placement.ranks;
    g_autofree fc_ticks *starts = g_new(fc_ticks, ranks);
    fc_ticks first = 0;
    for (int rank = 0; rank < ranks; rank++)
        first = MIN(first, out->entries[rank]);
    for (int rank = 0; rank < ranks; rank++)
        starts[rank] = out->entries[rank] - first;
    g_autoptr(fc_program) call = fc_rehearsal_program(self->calls->diagnostics, series->call->plan,
                                                      group.placement.locations, starts);
    out->notes = self->simulator->rehearse(self->simulator, call, &group, out->exits);
    for (int rank = 0; rank < ranks; rank++)
        out->exits[rank] = MAX(out->exits[rank] + first, 0);
    fc_history_of(self->client.attempt)->rehearsed_messages += series->call->tally.messages;
}

/* Whether only a rehearsal with just the call's own entries will do. */
static bool insists(const fc_condenser *self, const fc_call_series *series)
{
    return fc_history_of(self->client.attempt)->insists || may_drift(self, series);
}

/* `entries` count from `now`, when the last member entered. */
static fc_replay choose_replay(const fc_condenser *self, const fc_call_series *series,
                               const fc_ticks *entries, fc_ticks now)
{
    const fc_call_history *history = fc_history_of(self->client.attempt);
    double made = (double)series->calls,
           calls = series->site->calls > 0 ? series->site->calls : made;
    series_request own = {
        {.group = &series->group,
         .entries = entries,
         .tolerance = MAX(REPLAY_SHARE * self->client.tolerance,
                          self->client.attempt->is_for_ranking * RANKING_TOLERANCE),
         .interval = (now - series->site->began) / MIN(calls, MAX(made, FC_LEAST_SAMPLED_CALLS)),
         .insists =
             insists(self, series) || history->rehearsed_messages < cheap_messages(&self->client),
         .is_for_fit = self->client.attempt->is_for_fit,
         .noise = &series->call->plan->platform->noise,
         .calls = calls,
         .rehearse = rehearse},
        self,
        series};
    return fc_rehearsals_choose(series->rehearsals, &own.request);
}

static fc_uncertain_clock *clock_of(const fc_condenser *self, const fc_instance *instance,
                                    int position)
{
    return self->client.clock_of(self->calls->program, fc_instance_endpoint(instance, position),
                                 instance->stream);
}

static void count_traffic(const fc_condenser *self, const fc_call_series *series,
                          const fc_rehearsal *rehearsal)
{
    fc_program *program = self->calls->program;
    fc_tally traffic = series->call->tally;
    program->skipped.messages += (uint64_t)traffic.messages;
    program->skipped.network_bytes += traffic.network_bytes;
    double share = self->client.replayed ? self->client.replayed(program, series->site,
                                                                 series->group.ranks[0], traffic)
                                         : 1;
    program->skipped.nic_time.sending += share * rehearsal->notes.nic_time.sending;
    program->skipped.nic_time.alone += share * rehearsal->notes.nic_time.alone;
}

/* A rehearsal is folded only if the ranks of each node enter together. So this lets every rank
 * enter with the last of all or, failing that, with the last of its node, if that delays none by
 * more than half the tolerance. No rank then leaves later by more than that delay, which is
 * returned. */
static fc_ticks align_entries(const fc_condenser *self, const fc_call_series *series, int size,
                              fc_ticks *entries)
{
    const fc_layout *layout = series->call->plan->layout;
    g_assert(layout && layout->ranks == size);
    const fc_footprint *footprint = &series->footprint;
    fc_ticks least_duration = 0, of_all = 0, of_nodes = 0;
    for (int i = 0; i < footprint->first_claim[layout->ranks]; i++)
        least_duration = MAX(least_duration, footprint->claims[i].busy);
    g_autofree fc_ticks *last = g_new(fc_ticks, layout->nodes);
    for (int node = 0; node < layout->nodes; node++)
        last[node] = -FC_NEVER;
    for (int rank = 0; rank < layout->ranks; rank++)
        last[layout->node_of[rank]] = MAX(last[layout->node_of[rank]], entries[rank]);
    for (int rank = 0; rank < layout->ranks; rank++) {
        of_all = MAX(of_all, -entries[rank]);
        of_nodes = MAX(of_nodes, last[layout->node_of[rank]] - entries[rank]);
    }
    fc_ticks allowed = self->client.tolerance / 2 * least_duration;
    if (of_nodes > allowed)
        return 0;
    for (int rank = 0; rank < layout->ranks; rank++)
        entries[rank] = of_all <= allowed ? 0 : last[layout->node_of[rank]];
    return of_all <= allowed ? of_all : of_nodes;
}

/* Each exit depends on every entry, and so takes on the uncertainty of them all, less their slack.
 */
static void replay(fc_condenser_hooks *hooks, fc_instance *instance, fc_ticks now)
{
    fc_condenser *self = (fc_condenser *)hooks;
    condensed_call *call = instance->condensed;
    int size = instance->communicator->size;
    g_autofree fc_ticks *entries = g_new0(fc_ticks, size);
    fc_ticks uncertainty = 0;
    for (int position = 0; position < size; position++) {
        entries[position] = instance->members[position].time - now;
        uncertainty =
            MAX(uncertainty, entries[position] + clock_of(self, instance, position)->uncertainty);
    }
    fc_ticks delay = call->series->site->only_to_fold && !insists(self, call->series)
                         ? align_entries(self, call->series, size, entries)
                         : 0;
    fc_replay chosen = choose_replay(self, call->series, entries, now);
    call->claimant.began = now + call->launch;
    call->claimant.duration = MAX(chosen.rehearsal->duration - call->launch, 1);
    call->causes = chosen.rehearsal->notes.causes;
    self->has_estimates |= chosen.is_estimate || delay > 0;
    count_traffic(self, call->series, chosen.rehearsal);
    for (int position = 0; position < size; position++) {
        instance->members[position].time = chosen.rehearsal->exits[position];
        *clock_of(self, instance, position) =
            (fc_uncertain_clock){now, uncertainty + delay + chosen.uncertainty};
    }
}

static void release_links(fc_condenser_hooks *hooks, fc_instance *instance, int position,
                          fc_ticks now)
{
    const fc_condenser *self = (const fc_condenser *)hooks;
    condensed_call *call = instance->condensed;
    fc_call_series *series = call->series;
    claim_list own = claims_of(self, series, position, call->left++);
    for (int i = 0; i < own.count; i++)
        fc_claim_release(self->claims, &own.first[i], now);
    if (call->claimant.disturbance == 0)
        return;
    clock_of(self, instance, position)->uncertainty += call->claimant.disturbance;
    if (!series->disturbed)
        series->disturbed = g_array_new(FALSE, FALSE, sizeof call->number);
    guint count = series->disturbed->len;
    if (count == 0 || g_array_index(series->disturbed, uint64_t, count - 1) != call->number)
        g_array_append_val(series->disturbed, call->number);
}

static const fc_condenser *condenser_of(const fc_traffic_listener *listener)
{
    return (const void *)((const char *)listener - offsetof(fc_condenser, listener));
}

/* Where only calls inside a node are condensed, most messages between nodes need not be followed.
 * Those that are relayed to another rank's NIC, or staged, pass links inside their node too. */
static bool can_meet_claims(const fc_condenser *self, const fc_op *send)
{
    const fc_fabric *fabric = self->simulator->fabric;
    return self->client.spans_nodes || !fc_send_crosses_network(fabric, send) ||
           (send->flags & FC_OP_RELAYED &&
            fabric->locations[send->rank].slot != fabric->locations[send->peer].slot) ||
           fabric->platform->node.staged;
}

static void message_began(fc_traffic_listener *listener, const fc_op *send)
{
    const fc_condenser *self = condenser_of(listener);
    if (can_meet_claims(self, send))
        fc_claims_admit(self->claims, send);
}

/* The two ends of a message within a call each take on the larger of their uncertainties. */
static void pass_uncertainty_in_call(const fc_condenser *self, const fc_op *send, fc_ticks added)
{
    fc_program *program = self->calls->program;
    fc_instance *instance = self->calls->lanes[send->token].instance;
    int endpoints[] = {send->rank, send->peer};
    fc_ticks *ends[2];
    for (int i = 0; i < 2; i++)
        ends[i] = endpoints[i] < program->ranks
                      ? &self->client.clock_of(program, endpoints[i], instance->stream)->uncertainty
                      : &instance->switch_uncertainty;
    fc_ticks larger = MAX(*ends[0] + added, *ends[1]);
    *ends[0] = *ends[1] = larger;
}

static void pass_uncertainty(const fc_condenser *self, const fc_op *send, fc_ticks end,
                             fc_ticks added)
{
    if (fc_is_of_call(send))
        pass_uncertainty_in_call(self, send, added);
    else
        self->client.sent(self->calls->program, send, end, added);
}

static fc_ticks message_ended(fc_traffic_listener *listener, const fc_op *send, fc_ticks start,
                              fc_ticks end)
{
    const fc_condenser *self = condenser_of(listener);
    fc_interference met = can_meet_claims(self, send)
                              ? fc_claims_dismiss(self->claims, send, start, end)
                              : (fc_interference){0};
    pass_uncertainty(self, send, end + met.delay, met.uncertainty);
    return met.delay;
}

static void message_doubted(fc_doubt_listener *listener, const fc_op *send, fc_ticks end,
                            fc_ticks uncertainty)
{
    pass_uncertainty((const void *)((const char *)listener - offsetof(fc_condenser, doubts)), send,
                     end, uncertainty);
}

/* Without shared links a rank's messages take turns at one port, which no link of a mesh shows. */
fc_condenser *fc_condenser_new(fc_calls *calls, const fc_simulator *simulator,
                               fc_condenser_client client)
{
    if (!simulator->shares_links && simulator->fabric->platform->node.internal_mesh)
        return NULL;
    fc_condenser *self = g_new(fc_condenser, 1);
    *self = (fc_condenser){.hooks = {open_call, claim_links, replay, release_links},
                           .listener = {message_began, message_ended},
                           .doubts = {message_doubted},
                           .client = client,
                           .calls = calls,
                           .simulator = simulator,
                           .claims = fc_claims_new(calls->program, simulator->fabric,
                                                   simulator->shares_links, client.is_contended,
                                                   &self->doubts)};
    calls->condenser = &self->hooks;
    calls->program->traffic = &self->listener;
    return self;
}

void fc_condenser_free(fc_condenser *self)
{
    fc_claims_free(self->claims);
    fc_series_clear_all(self);
    g_free(self);
}

fc_causes fc_condensed_causes(const fc_calls *calls, const fc_op *op)
{
    const condensed_call *call = calls->lanes[op->token].instance->condensed;
    return call ? call->causes : fc_causes_only(FC_CAUSE_OVERHEAD);
}
