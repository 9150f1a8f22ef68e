/* Lists the faults that a log's machine could have, and what to measure for each. */
#include "validate/diagnose/known_faults.h"

#include "base/names.h"
#include "models/collective/registry.h"
#include "sim/study/settings.h"
#include "validate/readers/nccl_debug.h"

/* A faulty host path has been seen to leave a tenth of the rate, but not much less. */
static const double LEAST_HOST_PATH_SHARE = 1.0 / 16;

/* From this many ranks on, a simulation can take many seconds, and only the faults of hosts are
 * tried. */
enum { LARGE_JOB_RANKS = 1024 };

#define NEXT_RATES                                                                                 \
    "check the links' widths and speeds with iblinkinfo or ibstat, and run ib_write_bw on each "   \
    "NIC"
#define NEXT_PAIRS                                                                                 \
    "run the same test on each of these hosts with other hosts, and give validate the folder of "  \
    "logs"
#define NEXT_HOST_PATH                                                                             \
    "run ib_write_bw between two hosts with and without --use_cuda, and check LnkSta and ACSCtl "  \
    "in lspci -vv"
#define NEXT_DEBUG "run it again with NCCL_DEBUG=INFO, which names the network and the paths in use"

/* Notes what the change that was added last stands for. */
static void note(fc_fault_search *self, fc_fault_reach extent, const char *next)
{
    g_array_append_vals(
        self->faults, &(fc_known_fault){extent, false, next, self->changes->len - 1, INFINITY}, 1);
}

#define TRY(self, extent, next, name, ...)                                                         \
    (FC_ADD_CHANGE((self)->changes, name, __VA_ARGS__), note(self, extent, next))

static void give_any_rate(const fc_fault_search *self)
{
    g_array_index(self->faults, fc_known_fault, self->faults->len - 1).has_any_rate = true;
}

/* NCCL chooses by the rates that the NICs report, and most faults do not show there. */
static void hold_choice(const fc_fault_search *self)
{
    const json_t *result = fc_judged_point(self->log, self->log->largest)->result;
    fc_change *change = &g_array_index(self->changes, fc_change, self->changes->len - 1);
    if (json_object_get(result, "protocol") &&
        self->log->findings[FC_BANDWIDTH].standing == FC_SLOWER)
        fc_settings_add(&change->settings, "algorithm", fc_json_get_text(result, "algorithm"));
}

static char *rate_text(const fc_fault_search *self, double share)
{
    return g_strconcat(fc_format_exact(share * self->log->platform->link->bandwidth_Bps).text,
                       "B/s", NULL);
}

/* A collective goes at the pace of its slowest link. So one slow link or node gives the times that
 * all links at that rate give, and those are far cheaper to simulate, since they keep the job
 * symmetric. */
static void try_rate(fc_fault_search *self, fc_fault_reach extent, const char *next, char *name,
                     double share)
{
    g_autofree char *rate = rate_text(self, share);
    TRY(self, extent, next, name, "network.link.bandwidth", rate);
    hold_choice(self);
}

static void try_rails_and_links(fc_fault_search *self)
{
    int nics = self->log->platform->node.nics;
    if (nics > 1)
        TRY(self, FC_EVERY_HOST, NEXT_RATES, g_strdup("a rail missing"), "nodes.nics",
            fc_format_exact(nics - 1).text);
    if (nics > 3)
        TRY(self, FC_EVERY_HOST, NEXT_RATES, g_strdup("half of the rails missing"), "nodes.nics",
            fc_format_exact(floor(nics / 2.0)).text);
    if (nics > 2)
        TRY(self, FC_EVERY_HOST, NEXT_RATES, g_strdup("only one rail in use"), "nodes.nics", "1");
    for (int part = 2; part <= 4; part *= 2) {
        const char *words = part == 2 ? "half" : "a quarter";
        try_rate(self, FC_EVERY_HOST, NEXT_RATES,
                 g_strdup_printf("links at %s of their rate", words), 1.0 / part);
        try_rate(self, FC_ONE_LINK, NEXT_PAIRS,
                 g_strdup_printf("one bad link, at %s of its rate", words), 1.0 / part);
    }
}

/* Without GPUDirect, the host's memory and its copying threads may leave less than the model's
 * PCIe. */
static void try_gpudirect(fc_fault_search *self, double share)
{
    const fc_node *node = &self->log->platform->node;
    const fc_nccl_debug *debug = self->log->curve->debug;
    if (!node->device_buffers || node->staged || (debug && debug->has_gpudirect == FC_LOGGED_YES))
        return;
    g_autofree char *rate = rate_text(self, share);
    TRY(self, FC_EVERY_HOST, NEXT_HOST_PATH, g_strdup("GPUDirect RDMA off"), "nodes.gpudirect",
        "false", "network.link.bandwidth", rate,
        node->pcie || node->device.pcie ? NULL : "nodes.pcie", "pcie4");
    hold_choice(self);
    if (share < 1)
        give_any_rate(self);
}

/* These can leave any share of the rate, so they get that of the log, to an eighth of a doubling.
 */
static void try_hosts(fc_fault_search *self)
{
    const fc_judged *log = self->log;
    double measured_s = fc_judged_sample(log, log->largest).time_s;
    fc_ceiling ceiling = log->ceiling;
    if (log->findings[FC_BANDWIDTH].standing != FC_SLOWER || !*ceiling.name.text)
        return;
    double share = exp2(round(8 * log2(ceiling.bytes / measured_s / ceiling.rate_Bps)) / 8);
    try_rate(self, FC_ONE_HOST, NEXT_PAIRS, g_strdup("one slow node"), share);
    give_any_rate(self);
    if (share < LEAST_HOST_PATH_SHARE)
        return;
    try_gpudirect(self, share);
    bool on_device = self->log->platform->node.device_buffers;
    try_rate(self, FC_EVERY_HOST,
             on_device ? NEXT_HOST_PATH : "check LnkSta of the NICs in lspci -vv",
             g_strdup(on_device ? "the host path (narrow PCIe, or ACS on)"
                                : "the host path (narrow PCIe)"),
             share);
    give_any_rate(self);
}

static void try_software(fc_fault_search *self)
{
    const fc_platform *platform = self->log->platform;
    const fc_nccl_debug *debug = self->log->curve->debug;
    bool is_nccl = json_object_get(fc_judged_point(self->log, 0)->result, "protocol");
    if (!strcmp(platform->link->transport, "rdma") && !self->log->curve->below_mpi &&
        (!debug || debug->uses_sockets != FC_LOGGED_NO))
        TRY(self, FC_THIS_RUN,
            is_nccl ? NEXT_DEBUG
                    : "check which transport the MPI library chose, as UCX_LOG_LEVEL=info shows",
            g_strdup("TCP instead of RDMA"), "network.transport",
            strcmp(platform->link->family, "infiniband") != 0 ? "tcp" : "ipoib");
    if (self->log->findings[FC_BANDWIDTH].standing != FC_SLOWER)
        try_gpudirect(self, 1);
}

static void try_algorithms(fc_fault_search *self, const json_t *result)
{
    const fc_collective *collective = fc_curve_collective(self->log->curve);
    if (!collective || collective->paired || fc_curve_forces_algorithm(self->log->curve))
        return;
    for (const fc_algorithm *const *row = fc_algorithms; *row; row++)
        if ((*row)->collective == fc_collective_id_of(collective) &&
            !(*row)->nccl == !json_object_get(result, "protocol"))
            TRY(self, FC_THIS_RUN,
                (*row)->nccl ? "run it again with NCCL_DEBUG=INFO and NCCL_DEBUG_SUBSYS=TUNING, "
                               "which name the algorithm"
                             : "force another algorithm in the MPI library, and run it again",
                g_strdup_printf("the algorithm %s", (*row)->name), "algorithm", (*row)->name);
}

void fc_known_faults_list(fc_fault_search *self)
{
    const json_t *result = fc_judged_point(self->log, 0)->result;
    const fc_node *node = &self->log->platform->node;
    const fc_nccl_debug *debug = self->log->curve->debug;
    int domains = fc_result_domains(result);
    if (fc_json_get_number(result, "ranks") >= LARGE_JOB_RANKS && domains > 1) {
        try_hosts(self);
        return;
    }
    if (domains > 1) {
        try_rails_and_links(self);
        try_software(self);
        try_hosts(self);
    }
    if (fc_json_get_number(result, "ranks") > domains && node->internal &&
        fc_name_equal(node->internal->family, "nvlink") && node->domain_size == 1)
        TRY(self, FC_EVERY_HOST,
            "check the links with nvidia-smi topo -m, and run the test on one node",
            g_strdup("PCIe instead of NVLink"), "nodes.internal", "pcie4");
    if (fc_json_get_number(result, "nodes") > domains &&
        (!debug || debug->has_mnnvl != FC_LOGGED_YES))
        TRY(self, FC_THIS_RUN, NEXT_DEBUG, g_strdup("no NVLink between the hosts (MNNVL off)"),
            "nodes.domain_size", "1");
    try_algorithms(self, result);
}
