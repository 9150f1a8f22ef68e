/* Gives calls the CPUs, channels, switches and profiles of the program that makes them.
 *
 * The executor sizes its arrays before the run, so CPUs and switches are reserved beforehand.
 * A CPU here is a clock on which a rank's work queues: a core, a progress thread, or a block of GPU
 * threads. A rank's first CPUs do the program's own work. Four banks follow, each with a CPU for
 * every lane of a call. Calls in the same bank share its CPUs, and one with NO_BANK uses CPU 0. */
#include "base/limits.h"
#include "models/runtime/collective/state.h"

enum { NO_BANK = -1, MOST_CPUS = UINT8_MAX + 1, STREAM_SHIFT = 12 };

/* The calls of each numbered stream have connections of their own, with routes of their own. */
static const uint8_t FIRST_CHANNEL[1 + FC_CALL_STREAMS] = {0, 0, 64, 128, 192};

/* This is the rule that calls.h describes. */
static int bank_of(const fc_communicator *communicator, int stream, const fc_plan *plan)
{
    if (stream != FC_DEFAULT_STREAM)
        return stream - 1;
    if (plan->runs_on_own_stream)
        return communicator->context % FC_CALL_STREAMS;
    return plan->is_priced || plan->platform->link->async_progress ? 0 : NO_BANK;
}

static int add_switch(fc_calls *self, int node)
{
    if (!self->switch_nodes)
        self->switch_nodes = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_append_val(self->switch_nodes, node);
    return self->program->ranks + self->program->switches++;
}

/* All calls share the switches, which is possible because those have no capacity of their own.
 * These two return an endpoint, or 0 if it is too late to add one. */
static int network_switch(fc_calls *self, guint index)
{
    if (!self->network_switches)
        self->network_switches = g_array_new(FALSE, FALSE, sizeof(int));
    while (self->network_switches->len <= index && !self->is_sealed)
        g_array_append_vals(self->network_switches, &(int){add_switch(self, -1)}, 1);
    return index < self->network_switches->len ? g_array_index(self->network_switches, int, index)
                                               : 0;
}

static int node_switch(fc_calls *self, int node)
{
    if (!self->node_switches)
        self->node_switches = g_new0(int, self->client.platform->nodes);
    if (!self->node_switches[node] && !self->is_sealed)
        self->node_switches[node] = add_switch(self, node);
    return self->node_switches[node];
}

/* A plan numbers the switches of the network first, and then those of its nodes. */
static int switch_of(fc_calls *self, const fc_communicator *communicator, const fc_plan *plan,
                     int index)
{
    int in_network = fc_plan_network_switches(plan);
    if (index < in_network)
        return network_switch(self, index);
    int position = fc_layout_member(plan->layout, index - in_network, 0);
    return node_switch(self,
                       self->client.locations[fc_communicator_rank(communicator, position)].node);
}

bool fc_resources_reserve(fc_calls *self, const fc_communicator *communicator, int stream,
                          const fc_plan *plan)
{
    int bank = bank_of(communicator, stream, plan), switches = fc_plan_switches(plan);
    g_assert(bank != NO_BANK || fc_plan_lanes(plan) == 1);
    if (bank != NO_BANK && !self->is_sealed)
        self->banks[bank].cpus = MAX(self->banks[bank].cpus, fc_plan_lanes(plan));
    for (int i = 0; i < switches; i++)
        if (!switch_of(self, communicator, plan, i))
            return false;
    return bank == NO_BANK || self->banks[bank].cpus >= MIN(fc_plan_lanes(plan), FC_MOST_CHANNELS);
}

/* The kernels of up to four communicators run side by side, which is about what a GPU has room
 * for. Communicators with the same context have different ranks, and can share a bank. */
static int choose_kernel_bank(const fc_calls *self, const fc_instance *instance, int usual)
{
    int chosen = -1;
    for (int i = 0; i < FC_CALL_STREAMS; i++) {
        int number = (usual + i) % FC_CALL_STREAMS;
        const fc_bank *bank = &self->banks[number];
        if (bank->kernels > 0 && bank->context == instance->context)
            return number;
        if (bank->kernels == 0 && chosen < 0 && bank->cpus >= self->banks[usual].cpus)
            chosen = number;
    }
    return chosen < 0 ? usual : chosen;
}

void fc_resources_assign(fc_calls *self, fc_instance *instance)
{
    const fc_communicator *communicator = instance->communicator;
    instance->context =
        FC_CONTEXTS + (communicator->context + (instance->stream << STREAM_SHIFT)) % FC_CONTEXTS;
    instance->first_channel = FIRST_CHANNEL[instance->stream];
    if (!instance->call)
        return;
    const fc_plan *plan = instance->call->plan;
    int bank = bank_of(communicator, instance->stream, plan), switches = fc_plan_switches(plan);
    if (instance->stream == FC_DEFAULT_STREAM && plan->runs_on_own_stream) {
        bank = choose_kernel_bank(self, instance, bank);
        instance->kernel_bank = &self->banks[bank];
        if (instance->kernel_bank->kernels++ == 0)
            instance->kernel_bank->context = instance->context;
    }
    instance->first_cpu = bank == NO_BANK ? 0 : (uint16_t)self->banks[bank].first_cpu;
    instance->switches = g_new(int, switches);
    for (int i = 0; i < switches; i++)
        instance->switches[i] = switch_of(self, communicator, plan, i);
}

void fc_calls_expect_any(fc_calls *self, bool kernels, bool switches)
{
    const fc_platform *platform = self->client.platform;
    fc_cost_tables_expect_profiles(&self->costs, self->program);
    for (int bank = 0; bank < FC_CALL_STREAMS; bank++)
        self->banks[bank].cpus = kernels ? FC_MOST_CHANNELS : bank == 0;
    if (!switches || !(platform->sharp || platform->node.nvls))
        return;
    network_switch(self, platform->node.ranks - 1); /* one for each rail */
    for (int rank = 0; platform->node.nvls && rank < self->program->ranks; rank++)
        node_switch(self, self->client.locations[rank].node);
}

uint8_t fc_calls_number_profile(fc_calls *self, const fc_connection_profiles *profile)
{
    return fc_cost_tables_number_profile(self->diagnostics, &self->costs, self->program, profile);
}

void fc_calls_seal(fc_calls *self, int own_cpus)
{
    fc_program *program = self->program;
    g_assert(!self->is_sealed && own_cpus <= MOST_CPUS);
    self->is_sealed = true;
    self->own_cpus = MIN(own_cpus, MOST_CPUS - 1);
    int cpus = own_cpus;
    for (int bank = 0; bank < FC_CALL_STREAMS; cpus += self->banks[bank++].cpus)
        self->banks[bank].first_cpu = cpus;
    program->cpus = CLAMP(cpus, 1, MOST_CPUS);
    program->switch_nodes =
        self->switch_nodes ? (const int *)(void *)self->switch_nodes->data : NULL;
    if (fc_program_endpoints(program) > FC_MAX_RANKS)
        fc_fail(self->diagnostics, FC_NOWHERE,
                "the ranks, servers and switches that reduce are above the limit of 2^24");
}

static int node_of(const fc_calls *self, int endpoint)
{
    int ranks = self->program->ranks;
    return endpoint < ranks ? self->client.locations[endpoint].node
                            : self->program->switch_nodes[endpoint - ranks];
}

bool fc_calls_crosses_network(const fc_calls *self, int from, int to)
{
    return fc_distance_between(self->client.platform, node_of(self, from), node_of(self, to)) ==
           FC_ACROSS_NETWORK;
}

void fc_resources_clear(fc_calls *self)
{
    fc_cost_tables_clear(&self->costs);
    g_clear_pointer(&self->switch_nodes, g_array_unref);
    g_clear_pointer(&self->network_switches, g_array_unref);
    g_free(self->node_switches);
}
