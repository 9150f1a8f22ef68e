/* Works out the facts of a finished run from its usage bits, its platform and its workload. */
#include "sim/run/facts.h"

#include <string.h>

#include "base/names.h"
#include "models/workload/gpus.h"
#include "models/workload/jobs/job.h"

typedef struct {
    const fc_executor *executor;
    const fc_platform *platform;
    const fc_value *workload;
    const char *kind;
    unsigned uses;
    bool places_gpus; /* the workload has one of fc_gpu_keys */
    bool holds[FC_FACT_COUNT];
} survey;

static bool is_kind(const survey *self, const char *kinds)
{
    return fc_name_index(self->kind, kinds) >= 0 || fc_jobs_include_kind(self->workload, kinds);
}

/* Whether the workload, or one of its jobs, has any of these keys. */
static bool has_key(const fc_value *workload, const char *keys)
{
    const fc_value *jobs = fc_value_get(workload, "jobs");
    bool found = false;
    for (guint i = 0; workload->keys && i < fc_value_count(workload); i++)
        found |= fc_name_index(fc_value_key(workload, i)->text, keys) >= 0;
    for (guint i = 0; jobs && jobs->items && i < fc_value_count(jobs); i++)
        found |= has_key(fc_value_item(jobs, i), keys);
    const fc_value *of_job = fc_value_get(workload, "workload");
    return found || (of_job && has_key(of_job, keys));
}

static void survey_link(const survey *self, const fc_link *link, unsigned uses, bool *holds)
{
    bool has_handshakes = fc_link_model_has_handshakes(self->executor->model),
         is_large = uses & FC_SENT_LARGE;
    holds[FC_LINK_IS_USED] = uses & FC_SENT;
    if (!link)
        return;
    holds[FC_LINK_HAS_HEADERS] = link->packet_overhead_bytes > 0;
    holds[FC_LINK_CARRIES_MPI] = uses & FC_SENT_BY_MPI;
    holds[FC_LINK_CARRIES_HOST_MESSAGES] = uses & FC_SENT_BY_HOST;
    /* The protocol `eager` makes every message small, so it has an effect even though none is
     * large. */
    holds[FC_LINK_CARRIES_LARGE_MESSAGES] = is_large || link->protocol == FC_PROTOCOL_EAGER;
    holds[FC_LINK_PROTOCOL_COUNTS] = has_handshakes || link->protocol == FC_PROTOCOL_EAGER;
    holds[FC_LINK_PROGRESS_COUNTS] = (has_handshakes && is_large) || is_kind(self, "script replay");
    holds[FC_LINK_CAN_REGISTER] =
        is_large && !link->over_sockets && (has_handshakes || is_kind(self, "overlap"));
    holds[FC_LINK_REGISTERS] = link->registration.fixed_s > 0 || link->registration.s_per_byte > 0;
}

static void survey_network(survey *self)
{
    const fc_platform *platform = self->platform;
    const fc_topology *topology = platform->topology;
    bool *holds = self->holds, shares = self->executor->model->shares_links;
    survey_link(self, platform->link, self->uses, holds);
    /* Calls to a GPU on the fabric take a round trip of the network's link. */
    if (has_key(self->workload, "gpu_location"))
        holds[FC_LINK_IS_USED] = holds[FC_LINK_CARRIES_HOST_MESSAGES] = true;
    holds[FC_SIMULATES_LINKS] = !platform->primitives.are_used;
    holds[FC_USES_CURVES] = platform->primitives.are_used;
    holds[FC_SHARES_LINKS] = shares;
    holds[FC_HAS_BUFFERS] = self->executor->model->has_buffers;
    holds[FC_USES_NICS] = self->uses & (FC_SENT | FC_SENT_AT_PRICE);
    holds[FC_GAP_COUNTS] = self->uses & FC_SENT_BY_HOST ||
                           platform->link->own.gap_s > platform->library.nccl_hardware.gap_s;
    holds[FC_USES_CABLES] = self->uses & FC_USED_CABLES;
    holds[FC_CABLES_CAN_LIMIT] = shares || fc_platform_has_narrow_cables(platform);
    holds[FC_ROUTES_DIFFER] = holds[FC_CABLES_CAN_LIMIT] || topology->irregular ||
                              topology->group_size || topology->site_switches;
    holds[FC_USES_SOCKETS] = platform->link->over_sockets;
    holds[FC_CAN_TAKE_TURNS] =
        platform->link->over_sockets && platform->link->protocol == FC_PROTOCOL_WRITE &&
        self->uses & FC_SENT_LARGE && fc_link_model_has_handshakes(self->executor->model);
    holds[FC_USES_RDMA] = !platform->link->over_sockets;
    holds[FC_RDMA_COUNTS] = (shares && self->uses & FC_SENT_LARGE) || is_kind(self, "training") ||
                            platform->link->rdma_header_bytes || platform->asks_for_sharp;
    holds[FC_USES_LINKS_TRANSPORT] = !platform->link->has_named_transport;
    holds[FC_REDUCES_IN_SWITCHES] = self->uses & FC_USED_SHARP;
    holds[FC_REDUCES_IN_NVSWITCH] = self->uses & FC_USED_NVLS;
    holds[FC_HAS_LATENCY] =
        holds[FC_USES_NICS] || self->uses & FC_INSIDE(FC_SENT | FC_SENT_AT_PRICE);
}

static void survey_node(survey *self)
{
    const fc_node *node = &self->platform->node;
    bool *holds = self->holds, leaves_node = self->uses & FC_SENT,
         is_inside = self->uses & FC_INSIDE(FC_SENT);
    survey_link(self, node->internal, self->uses >> FC_LINK_USE_BITS, holds + FC_LINK_FACT_COUNT);
    holds[FC_INTERNAL_IS_AS_GIVEN] = !node->is_internal_replaced;
    holds[FC_BUFFERS_ARE_ON_DEVICE] = node->device_buffers || !node->device.is_gpu;
    holds[FC_BUFFERS_COUNT] = node->device.is_gpu || node->pcie;
    holds[FC_USES_PCIE] = node->device_buffers && (leaves_node || self->places_gpus);
    holds[FC_STAGES] = node->staged || self->places_gpus;
    holds[FC_STAGES_BY_DEVICE_BUS] =
        node->staged && !g_strcmp0(node->pcie->name, node->device.pcie);
    bool copies_inside = is_inside && node->internal && !fc_link_joins_gpus(node->internal);
    holds[FC_USES_MEMORY] =
        (copies_inside &&
         (node->cached_Bps == 0 || node->cached_follows_memory || self->uses & FC_USED_MEMORY)) ||
        (leaves_node && node->staged);
    holds[FC_USES_CACHED_BANDWIDTH] = self->uses & FC_USED_CACHED_BANDWIDTH;
    holds[FC_HAS_CACHED_BANDWIDTH] = copies_inside && node->cached_Bps > 0;
    holds[FC_FILLS_NODES] = self->uses & (FC_SENT_BY_MPI | FC_INSIDE(FC_SENT_BY_MPI)) &&
                            self->executor->fabric->occupancy > 0;
    holds[FC_SENDS_FROM_DEVICE] =
        self->uses & (FC_SENT_BY_MPI | FC_INSIDE(FC_SENT_BY_MPI)) && node->device_buffers;
    holds[FC_TAKES_TYPICAL_COSTS] = (leaves_node && self->platform->typical.suits_network) ||
                                    (is_inside && self->platform->typical.suits_node);
    holds[FC_TYPICAL_COUNTS] =
        holds[FC_TAKES_TYPICAL_COSTS] ||
        (holds[FC_SENDS_FROM_DEVICE] && self->platform->typical.suits_device) ||
        (self->uses & FC_USED_NCCL && node->device.is_gpu);
    holds[FC_PACKS_BLOCKS] = self->uses & FC_USED_PACKING;
    holds[FC_IS_CORRECTED] =
        self->uses & FC_USED_CORRECTION || self->platform->corrections->len == 0;
}

static void survey_workload(survey *self)
{
    bool *holds = self->holds;
    holds[FC_RUNS_MD] = is_kind(self, "md");
    holds[FC_HAS_SEVERAL_JOBS] = has_key(self->workload, "jobs");
    holds[FC_USES_DISK] = has_key(self->workload, "input");
    holds[FC_MOVES_SAMPLES] = holds[FC_USES_DISK] || self->places_gpus;
    holds[FC_REACHES_CHASSIS] = has_key(self->workload, "gpu_location");
}

/* Training stacks that send their own messages add up what they receive themselves. */
static void survey_work(survey *self)
{
    const fc_node *node = &self->platform->node;
    bool *holds = self->holds, trains = is_kind(self, "training"),
         stack_adds = trains && self->uses & (FC_SENT_BY_HOST | FC_INSIDE(FC_SENT_BY_HOST)),
         device_works = holds[FC_BUFFERS_ARE_ON_DEVICE], runs_nccl = self->uses & FC_USED_NCCL;
    holds[FC_TRAINS] = trains;
    holds[FC_TRAINS_IN_FP32] = self->uses & FC_USED_FP32_PEAK;
    holds[FC_TRAINS_IN_FP16] = self->uses & FC_USED_FP16_PEAK;
    holds[FC_TRAINS_IN_FP8] = self->uses & FC_USED_FP8_PEAK;
    const fc_value *costs = self->platform->library.nccl_costs;
    holds[FC_HAS_CHANNEL_RATES] = fc_value_get(costs, "channel_bandwidth") ||
                                  fc_value_get(costs, "network_channel_bandwidth");
    holds[FC_RUNS_NCCL] = runs_nccl;
    holds[FC_FOLLOWS_MPI_RULES] = self->uses & FC_USED_MPI_RULES;
    holds[FC_ADDS_UP] = self->uses & FC_USED_REDUCTION || stack_adds;
    holds[FC_COPIES] = self->uses & FC_USED_COPYING;
    holds[FC_WORKS] =
        holds[FC_COPIES] ||
        (holds[FC_ADDS_UP] && (!runs_nccl || stack_adds || self->uses & FC_USED_MPI_RULES));
    holds[FC_HAS_CACHE] = node->work.cache_bytes > 0 && node->work.cache_speedup != 1;
    holds[FC_FITS_CACHE] = self->uses & FC_USED_CACHE || stack_adds;
    holds[FC_DEVICE_ADDS_UP] = holds[FC_ADDS_UP] && device_works &&
                               node->work.reduction_Bps == node->device.work.reduction_Bps;
    holds[FC_DEVICE_COPIES] =
        holds[FC_COPIES] && device_works && node->work.copy_Bps == node->device.work.copy_Bps;
    holds[FC_DEVICE_CACHES] = holds[FC_HAS_CACHE] && device_works &&
                              node->work.cache_speedup == node->device.work.cache_speedup;
    holds[FC_DEVICE_RATE_COUNTS] =
        trains || (device_works && (holds[FC_ADDS_UP] || holds[FC_COPIES]));
    holds[FC_DEVICE_COUNTS] = holds[FC_DEVICE_RATE_COUNTS] || runs_nccl || holds[FC_USES_PCIE] ||
                              (device_works && self->uses & FC_INSIDE(FC_SENT));
}

static bool has_overheads(const fc_link *link)
{
    bool found = link && (link->registration.fixed_s > 0 || link->registration.s_per_byte > 0);
    for (int i = 0; link && i < link->range_count; i++)
        found |= link->ranges[i].send_overhead_s > 0 || link->ranges[i].receive_overhead_s > 0 ||
                 link->ranges[i].overhead_s_per_byte > 0;
    return found;
}

/* Only a lone collective is sure to have no computation of its own. */
static bool takes_cpu_time(const survey *self)
{
    const fc_platform *platform = self->platform;
    const fc_work_rates *work = &platform->node.work;
    return !g_str_equal(self->kind, "collective") || self->uses & FC_USED_NCCL ||
           (platform->primitives.are_used && !self->holds[FC_HAS_LATENCY]) ||
           (self->uses & FC_USED_REDUCTION && work->reduction_Bps > 0) ||
           (self->uses & FC_USED_COPYING && work->copy_Bps > 0) ||
           (self->uses & FC_SENT && has_overheads(platform->link)) ||
           (self->uses & FC_INSIDE(FC_SENT) && has_overheads(platform->node.internal));
}

/* Whether a rank of the run is on the fault's node or, for a fault of a switch, plugs into that. */
static bool touches_ranks(const survey *self, const fc_faulty_part *fault)
{
    const fc_topology *topology = self->platform->topology;
    const fc_fabric *fabric = self->executor->fabric;
    for (int rank = 0; rank < fabric->ranks; rank++) {
        int node = fabric->locations[rank].node;
        if (node == fault->node)
            return true;
        for (int nic = 0; fault->whole_switch >= 0 && nic < fc_topology_nics_of(topology, node);
             nic++)
            if (fc_topology_switch_at(topology, fc_topology_port(topology, node, nic)) ==
                fault->whole_switch)
                return true;
    }
    return false;
}

/* The warning for a fault that cannot have slowed the run down, or NULL if it can have. */
static const char *why_idle(const survey *self, const fc_faulty_part *fault)
{
    if (fault->slow.rank >= self->executor->program->ranks)
        return "has no effect, since its rank is not in the job";
    if (fault->slow.rank >= 0)
        return fault->slow.delay_s > 0 || self->holds[FC_TAKES_CPU_TIME]
                   ? NULL
                   : "has no effect, since a slowdown multiplies CPU time, and this run takes none";
    if (self->platform->primitives.are_used)
        return "has no effect under the link model primitives, which simulates no network; use "
               "flow";
    if (!(self->uses & FC_SENT))
        return "has no effect, since no message leaves a node";
    if (touches_ranks(self, fault))
        return NULL;
    if (fault->node >= 0)
        return "has no effect, since no rank of the job is on its node";
    if (!self->holds[FC_USES_CABLES])
        return "has no effect, since no message passes from one switch to another";
    return fault->has_failed && !self->holds[FC_SHARES_LINKS]
               ? "only moves routes under the link model loggp, in which messages share no cable; "
                 "use flow"
               : NULL;
}

char *fc_facts_name_of(const fc_value *scalar)
{
    g_autofree char *name =
        g_strdup_printf("%s:%d:%d:%s", scalar->at.source ? scalar->at.source : "", scalar->at.line,
                        scalar->at.column, scalar->text);
    return g_utf8_make_valid(name, -1);
}

json_t *fc_facts_of_run(const fc_executor *executor, const fc_workload_kind *kind,
                        const fc_value *workload)
{
    const fc_platform *platform = executor->fabric->platform;
    g_autofree char *gpu_keys = fc_keys_names(&fc_gpu_keys);
    survey self = {executor,
                   platform,
                   workload,
                   kind->name,
                   platform->usage->uses,
                   has_key(workload, gpu_keys),
                   {0}};
    survey_network(&self);
    survey_node(&self);
    survey_work(&self);
    survey_workload(&self);
    self.holds[FC_TAKES_CPU_TIME] = takes_cpu_time(&self);
    char bits[FC_FACT_COUNT + 1] = {0};
    for (int fact = 0; fact < FC_FACT_COUNT; fact++)
        bits[fact] = self.holds[fact] ? '1' : '0';
    json_t *costs = json_object(), *faults = json_array();
    for (guint i = 0; i < platform->usage->nccl_costs->len; i++) {
        g_autofree char *name = fc_facts_name_of(platform->usage->nccl_costs->pdata[i]);
        json_object_set_new(costs, name, json_true());
    }
    for (guint i = 0; i < platform->faults->len; i++) {
        const char *why = why_idle(&self, &g_array_index(platform->faults, fc_faulty_part, i));
        json_array_append_new(faults, why ? json_string(why) : json_null());
    }
    json_t *curves = json_array();
    for (guint i = 0; i < platform->primitives.curves->len; i++)
        json_array_append_new(curves, json_boolean(platform->primitives.is_curve_used[i]));
    return json_pack("{sssosososb}", "facts", bits, "nccl_costs", costs, "curves", curves,
                     "idle_faults", faults, "abridged", executor->program->is_abridged);
}
