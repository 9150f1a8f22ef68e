/* What each key needs of a run in order to have an effect on it.
 *
 * A row says that its keys, and all keys below them, need one fact to hold. The first row whose
 * fact does not hold gives the reason for the warning. tests/every_key.c checks these tables
 * against what the simulation does. */
#include "sim/study/needs.h"

#include <string.h>

#include "base/names.h"
#include "sim/run/facts.h"

typedef struct {
    const char *keys;
    int fact;
    fc_reason reason;
} need;

/* ALWAYS marks a reason that holds for any workload, and HERE one that holds only for this run. */
#define ALWAYS(text)                                                                               \
    {                                                                                              \
        text, true                                                                                 \
    }
#define HERE(text)                                                                                 \
    {                                                                                              \
        text, false                                                                                \
    }

#define UNDER_PRIMITIVES                                                                           \
    ALWAYS("has no effect under the link model primitives, whose times were measured on the "      \
           "platform as it was; use the link model flow")
#define UNDER_LOGGP                                                                                \
    ALWAYS("has no effect under the link model loggp, in which messages share no link; use flow")
#define NO_NETWORK HERE("has no effect, since no message leaves a node")
#define NO_MPI                                                                                     \
    ALWAYS("has no effect, since only MPI's messages depend on it, and this link carries none")
#define NO_LARGE_MESSAGE                                                                           \
    HERE("has no effect, since no message on this link is above the eager limit")

#define NO_TYPICAL                                                                                 \
    HERE("has no effect, since no message of host buffers takes a link that has typical costs")

#define INSIDE(fact) (FC_LINK_FACT_COUNT + (fact))
#define OF_NETWORK_ALONE "hop_latency duplex_bandwidth links_per_port transport rdma_headers"
#define OVERHEADS "overhead send_overhead receive_overhead loggp.o"
#define FLOW_CONTROL "network.flow_control network.buffer network.virtual_lanes"
#define TAPER "network.topology.oversubscription network.topology.core_oversubscription"
#define CABLE_COUNTS                                                                               \
    TAPER " network.topology.links.count network.topology.cables network.topology.global_links "   \
          "network.topology.spines_per_group network.sites.cables"
#define CABLE_RATES                                                                                \
    "network.sites.link network.topology.uplink network.topology.global_link "                     \
    "adjust.uplink_bandwidth"

static const need of_platform[] = {
    {"primitives", FC_USES_CURVES, HERE("has no effect unless the link model is primitives")},
    {"network nccl nodes.internal nodes.internal_topology nodes.memory_bandwidth nodes.striping "
     "nodes.nvls nodes.gpudirect nodes.staging_chunk library.rules_file library.rules "
     "library.defaults library.fallbacks library.terms library.constants library.costs "
     "typical.nccl nodes.host nodes.device.host nodes.domain_size nodes.device_overhead",
     FC_SIMULATES_LINKS, UNDER_PRIMITIVES},

    {"network.link network.transport network.routing network.connections nccl.message_overhead "
     "nccl.collnet "
     "nodes.striping nodes.gpudirect nodes.staging_chunk nccl.network_latency "
     "nccl.network_efficiency nccl.network_channel_bandwidth nccl.network_ll128 "
     "adjust.network_bandwidth adjust.network_latency adjust.hop_latency adjust.added_latency",
     FC_LINK_IS_USED, NO_NETWORK},
    {"network.topology network.planes network.rail_only network.sites", FC_LINK_IS_USED,
     HERE("changes no time, since no message leaves a node")},
    {"nodes.nics nodes.nic_binding", FC_USES_NICS,
     HERE("changes no time, since no message is simulated between nodes")},
    {"network.routing network.connections network.topology.global_latency "
     "network.topology.cable_latency",
     FC_USES_CABLES, HERE("has no effect, since no message passes from one switch to another")},
    {CABLE_RATES " " CABLE_COUNTS, FC_USES_CABLES,
     HERE("limits no message, since none passes from one switch to another")},
    {"network.connections network.link.duplex_bandwidth "
     "nodes.internal_topology "
     "nodes.memory_bandwidth nodes.cached_bandwidth nodes.cache_per_rank adjust.memory_bandwidth",
     FC_SHARES_LINKS, UNDER_LOGGP},
    {FLOW_CONTROL, FC_SHARES_LINKS, UNDER_LOGGP},
    {FLOW_CONTROL, FC_LINK_IS_USED, NO_NETWORK},
    {"network.buffer network.virtual_lanes", FC_HAS_BUFFERS,
     HERE("changes only the time 'if lossless', unless network.flow_control is lossless or the "
          "link model is packet")},
    {"network.routing", FC_ROUTES_DIFFER, UNDER_LOGGP},
    {CABLE_COUNTS, FC_SHARES_LINKS,
     ALWAYS("limits no message under the link model loggp, in which messages share no cable; use "
            "flow")},
    {"network.topology.leaf_size network.topology.radix network.topology.pod_size "
     "network.topology.rails "
     "network.topology.switches_per_group network.topology.leaves_per_group",
     FC_SHARES_LINKS,
     HERE("changes only the length of routes under the link model loggp, in which messages share "
          "no cable")},
    {CABLE_RATES " network.topology.backplane", FC_CABLES_CAN_LIMIT,
     ALWAYS("limits no message under the link model loggp, in which only a cable that is slower "
            "than the NICs does; use flow")},
    {"network.link.links_per_port network.topology.nodes.link.links_per_port", FC_USES_CABLES,
     HERE("changes only the bill, since no message passes from one switch to another")},
    {"network.topology.uplink.links_per_port network.topology.global_link.links_per_port "
     "network.topology.links.link.links_per_port",
     FC_NEVER_TRUE,
     ALWAYS("has no effect between switches, where a cable's bandwidth says how much of a port it "
            "takes")},
    {"network.link.gap network.link.loggp.g", FC_GAP_COUNTS,
     ALWAYS("adds nothing under NCCL, whose own costs include a gap as large as this")},
    {"network.link.family network.transport.family", FC_NEVER_TRUE,
     HERE("has no effect on the time; it says only which transports suit which links")},
    {"network.link.transport", FC_USES_LINKS_TRANSPORT,
     ALWAYS("has no effect, since network.transport names the transport")},
    {"network.link.rdma_headers", FC_USES_SOCKETS,
     HERE("has no effect unless the transport uses sockets")},
    {"network.transport.rdma", FC_RDMA_COUNTS,
     HERE("has no effect, since no message of this run has a handshake or registers memory")},
    {"nodes.striping", FC_LINK_CARRIES_MPI, NO_MPI},
    {"nodes.striping", FC_LINK_CARRIES_LARGE_MESSAGES, NO_LARGE_MESSAGE},

    {"nodes.internal nodes.internal_topology nodes.device.link nccl.internal_latency "
     "nccl.internal_efficiency adjust.internal_bandwidth adjust.internal_latency",
     INSIDE(FC_LINK_IS_USED), HERE("has no effect, since no message is simulated inside a node")},
    {"nodes.internal nodes.internal_topology", FC_INTERNAL_IS_AS_GIVEN,
     HERE("is not used by buffers in host memory, which go through shared memory")},
    {"nodes.pcie nodes.gpudirect nodes.staging_chunk adjust.pcie_bandwidth", FC_USES_PCIE,
     HERE("has no effect, since no message is simulated from a GPU's memory to a NIC")},
    {"nodes.device.pcie", FC_STAGES_BY_DEVICE_BUS,
     HERE("has no effect with GPUDirect, or where the node has a pcie of its own")},
    {"nodes.domain_size", FC_BUFFERS_ARE_ON_DEVICE,
     HERE("has no effect on buffers in host memory, which cross nodes by the network")},
    {"nodes.memory_bandwidth adjust.memory_bandwidth", FC_USES_MEMORY,
     HERE("has no effect, since no message is copied through the host's memory")},
    {"nodes.cached_bandwidth", FC_USES_CACHED_BANDWIDTH,
     HERE("has no effect, since no message inside a node stays in the caches")},
    {"nodes.cache_per_rank", FC_HAS_CACHED_BANDWIDTH,
     HERE("has no effect unless messages inside a node can get a cached_bandwidth")},
    {"nodes.busy_overhead", FC_FILLS_NODES,
     HERE("has no effect unless MPI runs on more than two ranks of a node")},
    {"nodes.device_overhead", FC_SENDS_FROM_DEVICE,
     HERE("has no effect unless MPI sends buffers that are in a GPU")},
    {"nodes.copy_overhead nodes.device.copy_overhead", FC_PACKS_BLOCKS,
     HERE("has no effect, since no algorithm of this run packs blocks")},
    {"typical.spreads", FC_NEVER_TRUE, HERE("has no effect except on a calibration")},
    {"typical.memory_bandwidth_per_core typical.cached_bandwidth_factor", FC_SHARES_LINKS,
     UNDER_LOGGP},
    {"typical.nccl library.constants library.costs", FC_RUNS_NCCL,
     HERE("has no effect, since NCCL runs no call")},
    {"typical", FC_TYPICAL_COUNTS, NO_TYPICAL},
    {"corrections", FC_IS_CORRECTED, HERE("corrects no call of this run")},
    {"nodes.disk adjust.disk_bandwidth", FC_USES_DISK,
     HERE("has no effect unless a training job reads its input")},

    {"nodes.reduction_rate nodes.device.reduction_rate adjust.reduction_rate",
     FC_ADDS_UP,
     {NULL, false}},
    {"nodes.copy_rate nodes.device.copy_rate adjust.copy_rate", FC_COPIES, {NULL, false}},
    {"nodes.cache nodes.device.cache", FC_WORKS, {NULL, false}},
    {"nodes.cache.speedup nodes.device.cache.speedup", FC_FITS_CACHE,
     HERE("has no effect, since no call fits into the cache")},
    {"nodes.cache", FC_HAS_CACHE,
     HERE("speeds nothing up, since a cache needs both a size and a speedup other than 1")},
    {"nodes.device.reduction_rate", FC_DEVICE_ADDS_UP,
     HERE("is not the rate in use, which is that of the host's CPU or nodes.reduction_rate")},
    {"nodes.device.copy_rate", FC_DEVICE_COPIES,
     HERE("is not the rate in use, which is that of the host's CPU or nodes.copy_rate")},
    {"nodes.device.cache", FC_DEVICE_CACHES,
     HERE("speeds nothing up, since it lacks a size or a speedup, or the node has its own")},
    {"nodes.device.fp32_tflops nodes.device.fp16_tflops nodes.device.memory "
     "nodes.device.efficiency nodes.device.multiprocessors "
     "nodes.device.memory_efficiency nodes.device.launch training",
     FC_TRAINS, HERE("has no effect unless the workload is training")},
    {"nodes.device.fp32_tflops", FC_TRAINS_IN_FP32,
     HERE("has no effect, since this run trains in 16 bits")},
    {"nodes.device.fp16_tflops", FC_TRAINS_IN_FP16,
     HERE("has no effect, since this run trains in fp32")},
    {"nodes.device.fp8_tflops", FC_TRAINS_IN_FP8,
     HERE("has no effect unless a transformer trains in fp8")},
    {"nodes.device.compute_capability nodes.device.architecture nodes.device.host nodes.host",
     FC_RUNS_NCCL, HERE("has no effect unless NCCL runs a call")},
    {"nodes.device.memory_bandwidth", FC_DEVICE_RATE_COUNTS,
     HERE("has no effect, since this run does not train, and the device adds up and copies nothing "
          "for MPI")},
    {"nodes.device", FC_DEVICE_COUNTS, HERE("does no work in this run")},
    {"md", FC_RUNS_MD, HERE("has no effect unless the workload is molecular dynamics")},

    {"nccl adjust.nccl_latency", FC_RUNS_NCCL, HERE("has no effect, since NCCL runs no call")},
    {"nccl.fitted_on.network_bandwidth nccl.fitted_on.internal_bandwidth", FC_HAS_CHANNEL_RATES,
     HERE("has no effect unless the platform's 'nccl' gives the bandwidth of a channel")},
    {"library.takes_turns_over_sockets", FC_CAN_TAKE_TURNS,
     HERE("has no effect, since no large message has a handshake on a socket")},
    {"library.rules_file library.rules library.defaults library.fallbacks", FC_FOLLOWS_MPI_RULES,
     HERE("has no effect, since MPI's rules choose no algorithm of this run")},
    {"noise.compute noise.interruptions", FC_TAKES_CPU_TIME,
     HERE("has no effect, since it stretches CPU time, and this run takes none")},
    {"noise.latency", FC_HAS_LATENCY, HERE("has no effect, since no message is simulated")},
    {0},
};

/* For `network.link` and `nodes.internal`, each with its own facts. */
static const need of_link[] = {
    {"mtu", FC_LINK_HAS_HEADERS, HERE("has no effect on a link without a packet_overhead")},
    {"eager_limit loggp.S protocol async_progress registration", FC_LINK_CARRIES_MPI, NO_MPI},
    {"latency_per_byte", FC_LINK_CARRIES_HOST_MESSAGES,
     ALWAYS("has no effect under NCCL, whose own costs include such copies")},
    {"ranges", FC_LINK_CARRIES_HOST_MESSAGES,
     HERE("gives NCCL no costs by size; the platform's 'nccl' has those of its protocols")},
    {"protocol", FC_LINK_CARRIES_LARGE_MESSAGES, NO_LARGE_MESSAGE},
    {"protocol", FC_LINK_PROTOCOL_COUNTS,
     ALWAYS("costs nothing under the link model loggp, which has no handshakes; use flow")},
    {"async_progress", FC_LINK_PROGRESS_COUNTS,
     HERE("has no effect, since no message on this link has a handshake")},
    {"registration", FC_LINK_CAN_REGISTER,
     HERE("has no effect, since only a large message over RDMA registers memory, and only under "
          "the link model flow")},
    {"registration.cache", FC_LINK_REGISTERS, HERE("has no effect while registration is free")},
    {0},
};

static const need of_internal_link[] = {
    {OF_NETWORK_ALONE, FC_NEVER_TRUE, ALWAYS("has no effect on a link inside a node")},
    {OVERHEADS " overhead_per_byte loggp.O", INSIDE(FC_LINK_CARRIES_HOST_MESSAGES),
     ALWAYS(
         "has no effect under NCCL, which needs no CPU inside a node; set nccl.internal_latency")},
    {0},
};

/* For the buses of GPUs: `nodes.pcie`, and a workload's `gpu_link`. */
static const need of_bus[] = {
    {"duplex_bandwidth links_per_port transport rdma_headers eager_limit loggp.S protocol "
     "async_progress registration latency_per_byte gap loggp.g family",
     FC_NEVER_TRUE,
     ALWAYS("has no effect on a GPU's bus, of which only the rate and the latency count")},
    {0},
};

static const need of_pcie[] = {
    {"hop_latency receive_overhead", FC_REACHES_CHASSIS,
     HERE("has no effect unless the GPUs are in a chassis")},
    {"latency overhead send_overhead loggp.L loggp.o from", FC_STAGES,
     HERE("has no effect with GPUDirect, since the latency of the network's link includes PCIe's")},
    {0},
};

/* Only the keys that depend on the run. Each workload warns itself of a key that its other keys
 * make useless. */
static const need of_workload[] = {
    {"over_sockets", FC_USES_SOCKETS, HERE("has no effect unless the transport uses sockets")},
    {"over_rdma", FC_USES_RDMA, HERE("has no effect while the transport uses sockets")},
    {"start", FC_HAS_SEVERAL_JOBS, HERE("changes no step of a job that has the machine to itself")},
    {"model.sample_size", FC_MOVES_SAMPLES,
     HERE("has no effect unless the job reads its input, or sends it to a GPU")},
    {"gpu_link.latency gpu_link.hop_latency gpu_link.overhead gpu_link.send_overhead "
     "gpu_link.receive_overhead "
     "gpu_link.loggp.L gpu_link.loggp.o",
     FC_REACHES_CHASSIS, HERE("has no effect unless the GPUs are in a chassis")},
    {0},
};

/* These are checked only when set to true, since false is itself the reason why a run does not use
 * the feature. */
static const need of_true[] = {
    {"network.sharp nccl.collnet", FC_REDUCES_IN_SWITCHES,
     HERE("has no effect, since no algorithm of this run reduces in the switches")},
    {"nodes.nvls", FC_REDUCES_IN_NVSWITCH,
     HERE("has no effect, since no algorithm of this run reduces in the NVSwitch")},
    {0},
};

static bool fact_holds(const json_t *facts, int fact)
{
    const json_t *bits = json_object_get(facts, "facts");
    return (size_t)fact < json_string_length(bits) && json_string_value(bits)[fact] == '1';
}

static bool is_under_any(const char *keys, const char *key)
{
    g_auto(GStrv) paths = g_strsplit(keys, " ", -1);
    bool found = false;
    for (char **path = paths; *path && !found; path++)
        found = fc_name_is_under(key, *path);
    return found;
}

/* A row without a text is about the rates at which a node adds up and copies. They can be unused
 * for several reasons. */
static fc_reason why_no_work(const json_t *facts)
{
    if (fact_holds(facts, FC_USES_CURVES))
        return (fc_reason)UNDER_PRIMITIVES;
    if (fact_holds(facts, FC_RUNS_NCCL))
        return (fc_reason)ALWAYS(
            "has no effect under NCCL, whose own costs include this work; only "
            "a rate of reduction below the device's usual one adds to them");
    return (fc_reason)HERE("has no effect, since no call of this run does such work");
}

/* `key` may be NULL. `first_fact` is added to the facts of the rows. */
static fc_reason look_up(const need *rows, const char *key, int first_fact, const json_t *facts)
{
    for (const need *row = rows; key && row->keys; row++)
        if (!fact_holds(facts, first_fact + row->fact) && is_under_any(row->keys, key))
            return row->reason.text ? row->reason : why_no_work(facts);
    return (fc_reason){0};
}

/* What follows `path` in a key that lies below it, or else NULL. */
static const char *below(const char *key, const char *path)
{
    return fc_name_is_under(key, path) && key[strlen(path)] ? key + strlen(path) + 1 : NULL;
}

static bool is_gpus_link(const fc_value *value)
{
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_link) link = fc_link_preset_of(value) ? fc_link_read(&quiet, value) : NULL;
    return link && fc_link_joins_gpus(link);
}

static bool is_nccl_cost(const char *key)
{
    static const char *const places[] = {"nccl", "typical.nccl", "library.costs"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        for (fc_nccl_cost cost = 0; below(key, places[i]) && cost < FC_NCCL_COST_COUNT; cost++)
            if (fc_name_is_under(below(key, places[i]), fc_nccl_cost_key(cost)->name))
                return true;
    return false;
}

fc_reason fc_needs_check_value(const char *key, const fc_value *value, const json_t *facts)
{
    g_auto(fc_diagnostics) quiet = {0};
    fc_reason if_true = look_up(of_true, key, 0, facts);
    if (if_true.text && fc_read_bool(&quiet, value, NULL, false))
        return if_true;
    if (!fact_holds(facts, FC_BUFFERS_ARE_ON_DEVICE) &&
        fc_name_index(key, "nodes.internal nodes.internal.preset nodes.device.link") >= 0 &&
        is_gpus_link(value))
        return (fc_reason)HERE(
            "has no effect on buffers in host memory, which go through shared memory");
    if (fc_name_equal(key, "buffers") && fc_name_equal(value->text, "device") &&
        !fact_holds(facts, FC_BUFFERS_COUNT))
        return (fc_reason)HERE("has no effect on nodes without a GPU; set nodes.device");
    if (fact_holds(facts, FC_USES_CURVES) &&
        fc_name_index(key, "buffers library library.preset") >= 0 &&
        fc_name_index(value->text, "host mpi nccl") < 0)
        return (fc_reason)HERE(
            "only chooses between MPI's curves and NCCL's under the link model primitives");
    g_autofree char *name = fc_facts_name_of(value);
    if (is_nccl_cost(key) && !json_object_get(json_object_get(facts, "nccl_costs"), name))
        return (fc_reason)HERE("has no effect, since no call of this run takes that cost from it");
    return (fc_reason){0};
}

/* The key without the numbers that pick items of lists. The caller frees it. */
static char *without_items(const char *key)
{
    g_auto(GStrv) words = g_strsplit(key, ".", -1);
    GString *plain = g_string_new(NULL);
    for (char **word = words; *word; word++)
        if (!g_ascii_isdigit(**word))
            g_string_append_printf(plain, "%s%s", plain->len ? "." : "", *word);
    return g_string_free(plain, FALSE);
}

/* Like below(), but without a leading "ranges.": a range's key needs the same as the link's own key
 * of that name. */
static const char *cost_below(const char *key, const char *path)
{
    const char *own = below(key, path), *of_range = own ? below(own, "ranges") : NULL;
    return of_range ? of_range : own;
}

static fc_reason check_typical_of_mpi(const char *key, const json_t *facts)
{
    const char *own = below(key, "typical");
    if (own && !is_under_any("preset nccl", own) && !fact_holds(facts, FC_TAKES_TYPICAL_COSTS))
        return (fc_reason)NO_TYPICAL;
    return (fc_reason){0};
}

static fc_reason check_curve(const char *key, const json_t *facts)
{
    const char *number = below(key, "primitives");
    if (number && json_is_false(json_array_get(json_object_get(facts, "curves"),
                                               g_ascii_strtoull(number, NULL, 10))))
        return (fc_reason)HERE("belongs to a curve that prices no call of this run");
    return (fc_reason){0};
}

/* The part of a key that a workload or one of its jobs reads, or else NULL. */
static const char *below_workload(const char *key)
{
    static const char *const places[] = {"workload.jobs.workload", "workload.jobs", "workload"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        if (below(key, places[i]))
            return below(key, places[i]);
    return NULL;
}

fc_reason fc_needs_check(const char *whole_key, const json_t *facts)
{
    g_autofree char *key = without_items(whole_key);
    const char *of_job = below_workload(key);
    const fc_reason reasons[] = {
        look_up(of_platform, key, 0, facts),
        look_up(of_internal_link, cost_below(key, "nodes.internal"), 0, facts),
        look_up(of_link, below(key, "network.link"), 0, facts),
        look_up(of_link, below(key, "nodes.internal"), FC_LINK_FACT_COUNT, facts),
        look_up(of_bus, cost_below(key, "nodes.pcie"), 0, facts),
        look_up(of_pcie, cost_below(key, "nodes.pcie"), 0, facts),
        look_up(of_workload, of_job, 0, facts),
        look_up(of_bus, of_job ? cost_below(of_job, "gpu_link") : NULL, 0, facts),
        check_typical_of_mpi(key, facts),
        check_curve(whole_key, facts)};
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++)
        if (reasons[i].text)
            return reasons[i];
    return (fc_reason){0};
}
