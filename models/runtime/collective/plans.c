/* The cache of plans. Communicators whose ranks lie on their nodes in the same way have the same
 * shape, and share their plans: the 2,048 tensor-parallel groups of a large job need only one. */
#include "base/hash.h"
#include "models/runtime/collective/state.h"

/* A trace may call with thousands of sizes. Plans that were made during the run are dropped when
 * they hold this many ranks. Each counts as having some more, for its fixed size. */
enum { MOST_CACHED_RANKS = 1 << 18, FIXED_RANKS_OF_PLAN = 64 };

/* A lane's index has 32 bits. */
static const double MOST_LANES_OF_CALL = 0x1p30;

/* Numbers things from 0, in the order in which they are first asked for. */
static int number_of(GHashTable *numbers, int thing)
{
    void *key = GINT_TO_POINTER(thing);
    if (!g_hash_table_contains(numbers, key))
        g_hash_table_insert(numbers, key, GUINT_TO_POINTER(g_hash_table_size(numbers)));
    return GPOINTER_TO_INT(g_hash_table_lookup(numbers, key));
}

/* Returns the locations of the first communicator that had this one's shape. Shapes are compared
 * with their nodes and domains numbered in the order of their first members. */
static const fc_location *find_shape(fc_calls *self, const fc_communicator *communicator)
{
    if (!communicator->members)
        return self->client.locations;
    if (!self->shapes)
        self->shapes = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                             (GDestroyNotify)g_bytes_unref, g_free);
    int size = communicator->size, domain_size = self->client.platform->node.domain_size;
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL),
                          domains = g_hash_table_new(NULL, NULL);
    fc_location *relative = g_new0(fc_location, 2 * (size_t)size); /* then their domains */
    g_autofree fc_location *own = g_new(fc_location, size);
    for (int i = 0; i < size; i++) {
        own[i] = self->client.locations[communicator->members[i]];
        relative[i] = (fc_location){number_of(numbers, own[i].node), own[i].slot};
        relative[size + i].node = number_of(domains, own[i].node / domain_size);
    }
    g_autoptr(GBytes) key = g_bytes_new_take(relative, 2 * sizeof *relative * size);
    if (!g_hash_table_contains(self->shapes, key))
        g_hash_table_insert(self->shapes, g_bytes_ref(key), g_steal_pointer(&own));
    return g_hash_table_lookup(self->shapes, key);
}

static guint hash_call(const void *key)
{
    const fc_prepared_call *call = key;
    return (guint)fc_hash(fc_call_request_hash(&call->request), GPOINTER_TO_SIZE(call->shape));
}

static gboolean same_call(const void *left, const void *right)
{
    const fc_prepared_call *a = left, *b = right;
    return a->shape == b->shape && a->over_mpi == b->over_mpi &&
           fc_call_request_equal(&a->request, &b->request);
}

/* A request only borrows its values, so the cache takes references to them. */
static void hold_values(const fc_call_request *request, bool holds)
{
    const fc_value *values[] = {request->sizes, request->algorithm, request->within,
                                request->between};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        if (holds)
            fc_value_ref(values[i]);
        else
            fc_value_unref((fc_value *)values[i]);
    if (request->blocks && holds)
        g_bytes_ref(request->blocks);
    else
        g_bytes_unref(request->blocks);
}

static void clear_call(void *memory)
{
    fc_prepared_call *call = memory;
    if (call->owns_plan)
        fc_plan_free(call->plan);
    hold_values(&call->request, false);
    g_clear_pointer(&call->connections, g_array_unref);
}

void fc_prepared_release(void *call)
{
    g_rc_box_release_full(call, clear_call);
}

static gboolean is_temporary(void *call, void *same G_GNUC_UNUSED, void *unused G_GNUC_UNUSED)
{
    return !((fc_prepared_call *)call)->is_permanent;
}

/* `key` has the key and the plan. */
static fc_prepared_call *add(fc_calls *self, fc_prepared_call *key)
{
    if (!self->plans)
        self->plans = g_hash_table_new_full(hash_call, same_call, fc_prepared_release, NULL);
    if (self->cached_ranks > MOST_CACHED_RANKS + 16 * (size_t)self->program->ranks) {
        g_hash_table_foreach_remove(self->plans, is_temporary, NULL);
        self->cached_ranks = 0;
    }
    fc_prepared_call *call = g_rc_box_dup(sizeof *key, key);
    hold_values(&call->request, true);
    call->request.source = NULL;
    call->is_permanent = !self->is_sealed;
    call->lanes = fc_plan_lanes(call->plan);
    call->profile = fc_calls_number_profile(self, &call->plan->profiles);
    call->correction = fc_cost_tables_number_correction(&self->costs, self->program,
                                                        call->plan->correction.factor);
    call->tally.messages = call->sample.messages = -1;
    g_hash_table_add(self->plans, call);
    self->cached_ranks += self->is_sealed ? FIXED_RANKS_OF_PLAN + call->plan->call.ranks : 0;
    self->program->extrapolated |= call->plan->is_extrapolated;
    return call;
}

static const fc_platform *platform_for(fc_calls *self, bool over_mpi)
{
    const fc_platform *platform = self->client.platform;
    if (!over_mpi || platform->library.kind != FC_NCCL)
        return platform;
    if (!self->mpi_platform) {
        self->mpi_platform = g_memdup2(platform, sizeof *platform);
        self->mpi_platform->library.kind = FC_MPI;
    }
    return self->mpi_platform;
}

fc_prepared_call *fc_plans_find(fc_calls *self, fc_diagnostics *diagnostics,
                                fc_communicator *communicator, const fc_call_request *request,
                                bool over_mpi)
{
    if (!communicator->shape) {
        communicator->shape = find_shape(self, communicator);
        communicator->number = ++self->communicators;
    }
    fc_prepared_call key = {
        .shape = communicator->shape, .request = *request, .over_mpi = over_mpi, .owns_plan = true};
    fc_prepared_call *known = self->plans ? g_hash_table_lookup(self->plans, &key) : NULL;
    if (known)
        return known;
    g_autoptr(fc_plan) plan = fc_plan_new(diagnostics, request, platform_for(self, over_mpi),
                                          key.shape, NULL, communicator->size, self->client.seed);
    if (plan && (double)(plan->call.ranks + fc_plan_switches(plan)) * fc_plan_lanes(plan) >=
                    MOST_LANES_OF_CALL)
        fc_fail(diagnostics, FC_NOWHERE,
                "the calls are above the limit of 2^30 channels over all ranks; use fewer of "
                "either");
    if (!fc_is_ok(diagnostics))
        return NULL;
    key.plan = g_steal_pointer(&plan);
    return add(self, &key);
}

fc_prepared_call *fc_calls_prepare(fc_calls *self, fc_communicator *communicator, int stream,
                                   const fc_call_request *request, bool over_mpi)
{
    g_assert(!self->is_sealed);
    fc_prepared_call *call =
        fc_is_ok(self->diagnostics)
            ? fc_plans_find(self, self->diagnostics, communicator, request, over_mpi)
            : NULL;
    if (call)
        fc_resources_reserve(self, communicator, stream, call->plan);
    return call;
}

fc_prepared_call *fc_calls_prepare_plan(fc_calls *self, fc_communicator *communicator, int stream,
                                        fc_plan *plan)
{
    g_assert(!self->is_sealed && !self->plans && plan->call.ranks == communicator->size);
    fc_resources_reserve(self, communicator, stream, plan);
    return add(self, &(fc_prepared_call){.plan = plan});
}

const fc_plan *fc_prepared_plan(const fc_prepared_call *call)
{
    return call->plan;
}

void fc_prepared_correct_like(fc_prepared_call *call, const fc_prepared_call *other)
{
    call->correction = other->correction;
}

fc_call_sample fc_prepared_sample(fc_prepared_call *call)
{
    if (call->sample.messages < 0)
        call->sample = fc_plan_sample(call->plan);
    return call->sample;
}

fc_tally fc_prepared_tally(fc_prepared_call *call)
{
    static const double MOST_COUNTED_MESSAGES = 1e8;
    if (call->tally.messages >= 0)
        return call->tally;
    fc_call_sample sample = fc_prepared_sample(call);
    call->tally = sample.messages - sample.repeated > MOST_COUNTED_MESSAGES
                      ? (fc_tally){round(sample.messages), round(sample.network_bytes)}
                      : fc_plan_tally(call->plan);
    return call->tally;
}

const GArray *fc_prepared_connections(fc_prepared_call *call)
{
    if (!call->connections)
        call->connections = fc_plan_connections(call->plan);
    return call->connections;
}

uint8_t fc_prepared_profile(const fc_prepared_call *call)
{
    return call->profile;
}

void fc_plans_clear(fc_calls *self)
{
    g_clear_pointer(&self->plans, g_hash_table_unref);
    g_clear_pointer(&self->shapes, g_hash_table_unref);
    g_free(self->mpi_platform);
}
