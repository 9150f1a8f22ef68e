/* Prepares the collectives and messages of a replay, and decides which calls to condense. */
#include "base/hash.h"
#include "models/workload/replay/gpu/run.h"

/* A replay with fewer messages than these has all of them simulated. */
static const double LEAST_CONDENSED = 100000;

/* Frameworks pad a buffer that is divided, so that its blocks are equal and of whole elements. */
static uint64_t size_on(const fc_job_call *call, int ranks)
{
    enum { ELEMENT_BYTES = 4 };
    if (fc_collectives[call->collective].size != FC_SIZE_BLOCK)
        return call->bytes;
    uint64_t unit = (uint64_t)ranks * ELEMENT_BYTES;
    return call->bytes % ranks == 0 ? call->bytes / ranks
                                    : (call->bytes + unit - 1) / unit * ELEMENT_BYTES;
}

static fc_replay_site *site_of(const fc_gpu_run *self, const fc_job_call *call, int ranks,
                               int stream)
{
    uint64_t key = fc_hash(fc_hash(fc_hash(call->collective, call->bytes), ranks), stream);
    fc_replay_site *site = g_hash_table_lookup(self->sites, GSIZE_TO_POINTER(key));
    if (!site) {
        site = g_new0(fc_replay_site, 1);
        site->condensed.key = key;
        g_hash_table_insert(self->sites, GSIZE_TO_POINTER(key), site);
    }
    return site;
}

/* Each group has a stream of its own, as in PyTorch, as far as there are enough. Returns how many
 * messages its calls send. */
static double prepare_group(const fc_gpu_run *self, fc_choice *choice, int number)
{
    enum { CONTEXTS = FC_CONTEXTS / 8 }; /* the rest of a context is its stream */
    const fc_job_group *given = fc_gpu_job_group(self->job, number);
    int size = (int)given->members->len;
    fc_replayed_group *group = &self->groups[number];
    *group = (fc_replayed_group){
        fc_communicator_new(size, g_memdup2(given->members->data, size * sizeof(int)),
                            number % CONTEXTS),
        1 + given->index % FC_CALL_STREAMS,
        size > 1 ? g_new0(fc_replayed_call, given->calls->len) : NULL};
    g_autoptr(GHashTable) uses = g_hash_table_new(NULL, NULL);
    double messages = 0;
    for (guint i = 0; group->calls && i < given->calls->len && fc_is_ok(self->diagnostics); i++) {
        const fc_job_call *call = fc_job_call_at(given, i);
        fc_call_request request = {.collective = call->collective,
                                   .bytes = size_on(call, size),
                                   .algorithm = choice->named[call->collective]};
        fc_prepared_call *prepared =
            fc_calls_prepare(self->calls, group->communicator, group->stream, &request, false);
        fc_replay_site *site = site_of(self, call, size, group->stream);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(uses, site)) + 1;
        g_hash_table_insert(uses, site, GUINT_TO_POINTER(count));
        site->condensed.calls = MAX(site->condensed.calls, count);
        choice->is_called[call->collective] = true;
        group->calls[i] = (fc_replayed_call){prepared, site, FC_NEVER};
        messages += prepared ? fc_prepared_tally(prepared).messages : 0;
    }
    return messages;
}

/* Under noise the rehearsals are a sample, which pays only for a call that is made often. */
static bool choose_condensed(fc_gpu_run *self)
{
    bool has_any = false;
    for (int number = 0; number < (int)self->job->groups->len; number++) {
        const fc_replayed_group *group = &self->groups[number];
        for (guint i = 0; group->calls && i < fc_gpu_job_group(self->job, number)->calls->len;
             i++) {
            fc_replayed_call call = group->calls[i];
            if ((fc_noise_is_on(&self->platform->noise) &&
                 call.site->condensed.calls < FC_LEAST_SAMPLED_CALLS) ||
                !fc_history_allows(self->condenser_client.attempt, call.site->condensed.key) ||
                !fc_can_condense(call.prepared))
                continue;
            has_any = call.site->is_condensed = true;
            self->condenser_client.spans_nodes |= fc_prepared_plan(call.prepared)->nodes > 1;
        }
    }
    return has_any;
}

/* Messages need no handshake. Under NCCL they have the costs of its point-to-point channels, which
 * are taken from a plan for the largest. */
static void prepare_messages(fc_gpu_run *self, const fc_environment *environment)
{
    fc_call_request request = {.collective = FC_SENDRECV};
    fc_location pair[2];
    for (int rank = 0; rank < self->job->ranks; rank++)
        for (guint i = 0; i < self->job->graphs[rank]->messages->len; i++) {
            const fc_traced_message *message = fc_graph_message_at(self->job->graphs[rank], i);
            if (message->bytes <= request.bytes)
                continue;
            request.bytes = message->bytes;
            pair[0] = environment->placement->locations[rank];
            pair[1] = environment->placement->locations[fc_gpu_job_peer(self->job, rank, message)];
        }
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_plan) plan = request.bytes ? fc_plan_new(&quiet, &request, self->platform, pair,
                                                          NULL, 2, environment->seed)
                                            : NULL;
    if (request.bytes == 0)
        return;
    bool is_nccl = plan && plan->profiles.network.link;
    fc_connection_profiles base =
                               is_nccl ? plan->profiles : fc_platform_mpi_profiles(self->platform),
                           profiles = {
                               fc_profile_without_handshake(base.network, (fc_stack_costs){0}),
                               fc_profile_without_handshake(base.internal, (fc_stack_costs){0})};
    self->message_profile = fc_calls_number_profile(self->calls, &profiles);
    self->message_flags = is_nccl && plan->method.relayed ? FC_OP_RELAYED : 0;
    self->message_launch_s = is_nccl ? plan->launch_s : 0;
}

bool fc_gpu_run_prepare_calls(fc_gpu_run *self, const fc_environment *environment)
{
    double messages = 0;
    for (int number = 0; number < (int)self->job->groups->len; number++)
        messages += prepare_group(self, &self->choice, number);
    prepare_messages(self, environment);
    return fc_is_ok(self->diagnostics) && environment->tolerance > 0 &&
           !self->platform->primitives.are_used && messages >= LEAST_CONDENSED &&
           choose_condensed(self);
}
