/* Simulates a few of a log's sizes again under each fault that is known to slow machines down. */
#include "validate/diagnose/causes.h"

#include "base/names.h"
#include "models/collective/registry.h"
#include "sim/study/settings.h"
#include "validate/readers/nccl_debug.h"

/* A fault explains a log if it at least halves the mean |log(measured / predicted)| at the slow
 * sizes, and leaves less than EXPLAINS. Fits within TELLS_APART of the best are equally good. */
static const double EXPLAINS = 0.22, TELLS_APART = 0.08;

/* No machine is faster than its fault allows, but for the model's error of about this factor. */
static const double TOO_FAST_FOR_FAULT = 0.8;

/* The same for the largest size, on links whose rate the fault fixes. */
static const double FASTER_THAN_WIRE = 0.9;

/* A faulty host path has been seen to leave a tenth of the rate, but not much less. */
static const double LEAST_HOST_PATH_SHARE = 1.0 / 16;

enum { MOST_SIZES = 5 };

/* What a fault slows down. */
typedef enum { EVERY_HOST, ONE_HOST, ONE_LINK, THIS_RUN } reach;

typedef struct {
    reach reach;
    bool has_any_rate; /* it was given the rate that the log shows, so a close fit proves little */
    const char *next;
    guint change;
    double misfit;
} fault;

typedef struct {
    const fc_inquiry *inquiry;
    const fc_judged *log;
    const fc_platform *platform;
    GArray *changes, *faults;
} search;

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
static void note(search *self, reach extent, const char *next)
{
    g_array_append_vals(self->faults,
                        &(fault){extent, false, next, self->changes->len - 1, INFINITY}, 1);
}

#define TRY(self, extent, next, name, ...)                                                         \
    (FC_ADD_CHANGE((self)->changes, name, __VA_ARGS__), note(self, extent, next))

static void give_any_rate(const search *self)
{
    g_array_index(self->faults, fault, self->faults->len - 1).has_any_rate = true;
}

/* NCCL chooses by the rates that the NICs report, and most faults do not show there. */
static void hold_choice(const search *self)
{
    const json_t *result = fc_judged_point(self->log, self->log->largest)->result;
    fc_change *change = &g_array_index(self->changes, fc_change, self->changes->len - 1);
    if (json_object_get(result, "protocol") &&
        self->log->findings[FC_BANDWIDTH].standing == FC_SLOWER)
        fc_settings_add(&change->settings, "algorithm", fc_json_get_text(result, "algorithm"));
}

static char *rate_text(const search *self, double share)
{
    return g_strconcat(fc_format_exact(share * self->platform->link->bandwidth_Bps).text, "B/s",
                       NULL);
}

/* A collective goes at the pace of its slowest link. So one slow link or node gives the times that
 * all links at that rate give, and those are far cheaper to simulate, since they keep the job
 * symmetric. */
static void try_rate(search *self, reach extent, const char *next, char *name, double share)
{
    g_autofree char *rate = rate_text(self, share);
    TRY(self, extent, next, name, "network.link.bandwidth", rate);
    hold_choice(self);
}

static void try_rails_and_links(search *self)
{
    int nics = self->platform->node.nics;
    if (nics > 1)
        TRY(self, EVERY_HOST, NEXT_RATES, g_strdup("a rail missing"), "nodes.nics",
            fc_format_exact(nics - 1).text);
    if (nics > 3)
        TRY(self, EVERY_HOST, NEXT_RATES, g_strdup("half of the rails missing"), "nodes.nics",
            fc_format_exact(floor(nics / 2.0)).text);
    if (nics > 2)
        TRY(self, EVERY_HOST, NEXT_RATES, g_strdup("only one rail in use"), "nodes.nics", "1");
    for (int part = 2; part <= 4; part *= 2) {
        const char *words = part == 2 ? "half" : "a quarter";
        try_rate(self, EVERY_HOST, NEXT_RATES, g_strdup_printf("links at %s of their rate", words),
                 1.0 / part);
        try_rate(self, ONE_LINK, NEXT_PAIRS,
                 g_strdup_printf("one bad link, at %s of its rate", words), 1.0 / part);
    }
}

/* Without GPUDirect, the host's memory and its copying threads may leave less than the model's
 * PCIe. */
static void try_gpudirect(search *self, double share)
{
    const fc_node *node = &self->platform->node;
    const fc_nccl_debug *debug = self->log->curve->debug;
    if (!node->device_buffers || node->staged || (debug && debug->has_gpudirect == FC_LOGGED_YES))
        return;
    g_autofree char *rate = rate_text(self, share);
    TRY(self, EVERY_HOST, NEXT_HOST_PATH, g_strdup("GPUDirect RDMA off"), "nodes.gpudirect",
        "false", "network.link.bandwidth", rate,
        node->pcie || node->device.pcie ? NULL : "nodes.pcie", "pcie4");
    hold_choice(self);
    if (share < 1)
        give_any_rate(self);
}

/* These can leave any share of the rate, so they get that of the log, to an eighth of a doubling.
 */
static void try_hosts(search *self)
{
    const fc_judged *log = self->log;
    double measured_s = fc_judged_sample(log, log->largest).time_s;
    fc_ceiling ceiling = log->ceiling;
    if (log->findings[FC_BANDWIDTH].standing != FC_SLOWER || !*ceiling.name.text)
        return;
    double share = exp2(round(8 * log2(ceiling.bytes / measured_s / ceiling.rate_Bps)) / 8);
    try_rate(self, ONE_HOST, NEXT_PAIRS, g_strdup("one slow node"), share);
    give_any_rate(self);
    if (share < LEAST_HOST_PATH_SHARE)
        return;
    try_gpudirect(self, share);
    bool on_device = self->platform->node.device_buffers;
    try_rate(self, EVERY_HOST, on_device ? NEXT_HOST_PATH : "check LnkSta of the NICs in lspci -vv",
             g_strdup(on_device ? "the host path (narrow PCIe, or ACS on)"
                                : "the host path (narrow PCIe)"),
             share);
    give_any_rate(self);
}

static void try_software(search *self)
{
    const fc_platform *platform = self->platform;
    const fc_nccl_debug *debug = self->log->curve->debug;
    bool is_nccl = json_object_get(fc_judged_point(self->log, 0)->result, "protocol");
    if (!strcmp(platform->link->transport, "rdma") && !self->log->curve->below_mpi &&
        (!debug || debug->uses_sockets != FC_LOGGED_NO))
        TRY(self, THIS_RUN,
            is_nccl ? NEXT_DEBUG
                    : "check which transport the MPI library chose, as UCX_LOG_LEVEL=info shows",
            g_strdup("TCP instead of RDMA"), "network.transport",
            strcmp(platform->link->family, "infiniband") != 0 ? "tcp" : "ipoib");
    if (self->log->findings[FC_BANDWIDTH].standing != FC_SLOWER)
        try_gpudirect(self, 1);
}

static void try_algorithms(search *self, const json_t *result)
{
    const fc_collective *collective = fc_curve_collective(self->log->curve);
    if (!collective || collective->paired || fc_curve_forces_algorithm(self->log->curve))
        return;
    for (const fc_algorithm *const *row = fc_algorithms; *row; row++)
        if ((*row)->collective == fc_collective_id_of(collective) &&
            !(*row)->nccl == !json_object_get(result, "protocol"))
            TRY(self, THIS_RUN,
                (*row)->nccl ? "run it again with NCCL_DEBUG=INFO and NCCL_DEBUG_SUBSYS=TUNING, "
                               "which name the algorithm"
                             : "force another algorithm in the MPI library, and run it again",
                g_strdup_printf("the algorithm %s", (*row)->name), "algorithm", (*row)->name);
}

static void list_faults(search *self)
{
    const json_t *result = fc_judged_point(self->log, 0)->result;
    const fc_node *node = &self->platform->node;
    const fc_nccl_debug *debug = self->log->curve->debug;
    int domains = fc_result_domains(result);
    if (domains > 1) {
        try_rails_and_links(self);
        try_software(self);
        try_hosts(self);
    }
    if (fc_json_get_number(result, "ranks") > domains && node->internal &&
        fc_name_equal(node->internal->family, "nvlink") && node->domain_size == 1)
        TRY(self, EVERY_HOST,
            "check the links with nvidia-smi topo -m, and run the test on one node",
            g_strdup("PCIe instead of NVLink"), "nodes.internal", "pcie4");
    if (fc_json_get_number(result, "nodes") > domains &&
        (!debug || debug->has_mnnvl != FC_LOGGED_YES))
        TRY(self, THIS_RUN, NEXT_DEBUG, g_strdup("no NVLink between the hosts (MNNVL off)"),
            "nodes.domain_size", "1");
    try_algorithms(self, result);
}

/* Whether a size is one of those that a fault has to explain. Bandwidth goes first, if it is slow.
 */
static bool is_to_explain(const fc_judged *log, guint index)
{
    const fc_reading *one = &log->readings[index];
    if (log->findings[FC_BANDWIDTH].standing == FC_SLOWER)
        return one->is_off && one->aspect == FC_BANDWIDTH &&
               FC_BANDWIDTH_SPAN * one->bytes >= log->readings[log->largest].bytes;
    return one->is_off && one->factor > 1;
}

/* The largest and the smallest size, the first and the last slow one, and one in the middle. */
static guint choose_readings(const fc_judged *log, guint *chosen)
{
    guint first_slow = log->count, last_slow = 0, count = 0;
    for (guint i = 0; i < log->count; i++)
        if (is_to_explain(log, i)) {
            first_slow = MIN(first_slow, i);
            last_slow = i;
        }
    const guint wanted[MOST_SIZES] = {log->largest, last_slow,
                                      log->readings[last_slow].aspect == FC_BANDWIDTH ? last_slow
                                                                                      : first_slow,
                                      0, log->count / 2};
    for (guint i = 0; i < MOST_SIZES; i++) {
        chosen[count] = wanted[i];
        guint earlier = 0;
        while (chosen[earlier] != wanted[i])
            earlier++;
        count += earlier == count;
    }
    return count;
}

/* The mean error that a fault leaves at the slow sizes, or INFINITY if some size speaks against it.
 * A library may choose another algorithm for some sizes alone. */
static double misfit_of(const fc_judged *slow_log, const guint *chosen, guint count,
                        const double *factors, bool is_algorithm)
{
    double before = 0, after = 0, slow = 0;
    for (guint i = 0; i < count; i++) {
        const fc_reading *one = &slow_log->readings[chosen[i]];
        if (isnan(factors[i]))
            return INFINITY;
        if (is_to_explain(slow_log, chosen[i])) {
            before += fabs(log(one->factor));
            after += fabs(log(factors[i]));
            slow++;
            continue;
        }
        double least = MIN(one->aspect == FC_BANDWIDTH ? TOO_FAST_FOR_FAULT : one->normal.low,
                           TOO_FAST_FOR_FAULT * one->factor);
        if ((factors[i] < least && !is_algorithm) ||
            (one->is_off && factors[i] > one->normal_otherwise.high))
            return INFINITY;
    }
    return after < MIN(EXPLAINS * slow, before / 2) ? after / slow : INFINITY;
}

static bool has_host(const fc_curve *curve, const char *host)
{
    return curve->hosts && g_strv_contains((const char *const *)curve->hosts, host);
}

/* Logs that name no hosts are taken to be of the same ones. */
static bool shares_a_host(const fc_curve *one, const fc_curve *other)
{
    bool found = !one->hosts || !other->hosts;
    for (char **host = one->hosts; !found && *host; host++)
        found = has_host(other, *host);
    return found;
}

/* Whether the network was much faster in that log than in the slow one. */
static bool is_witness(const fc_judged *slow, const fc_judged *other)
{
    const fc_finding *own = &other->findings[FC_BANDWIDTH];
    return other != slow && own->standing != FC_NOT_MEASURED &&
           shares_a_host(slow->curve, other->curve) &&
           (own->standing != FC_SLOWER ||
            own->factor < TOO_FAST_FOR_FAULT * slow->findings[FC_BANDWIDTH].factor);
}

/* Whether each of the log's hosts has been faster in a run with as many ranks on it. */
static bool are_hosts_cleared(const search *self)
{
    const fc_curve *curve = self->log->curve;
    bool all = curve->hosts != NULL;
    for (char **host = curve->hosts; all && *host; host++) {
        all = false;
        for (guint i = 0; i < self->inquiry->logs->len && !all; i++) {
            const fc_judged *other = fc_inquiry_log(self->inquiry, i);
            all = has_host(other->curve, *host) && fc_curve_nodes(other->curve) > 1 &&
                  is_witness(self->log, other) &&
                  (double)fc_curve_ranks(other->curve) / fc_curve_nodes(other->curve) >=
                      (double)fc_curve_ranks(curve) / fc_curve_nodes(curve);
        }
    }
    return all;
}

/* Whether most runs of the same test on other hosts are about as slow, which one part cannot cause.
 */
static bool is_widespread(const search *self)
{
    int slow = 0, others = 0;
    for (guint i = 0; i < self->inquiry->logs->len; i++) {
        const fc_judged *other = fc_inquiry_log(self->inquiry, i);
        if (other->kind != self->log->kind || shares_a_host(self->log->curve, other->curve))
            continue;
        others++;
        slow += other->findings[FC_BANDWIDTH].factor >
                TOO_FAST_FOR_FAULT * self->log->findings[FC_BANDWIDTH].factor;
    }
    return others > 1 && 4 * slow > 3 * others;
}

/* The fastest witness, inside a node or across the network, of another kind of run than `heard`. */
static const fc_judged *next_witness(const search *self, const fc_judged *heard, bool is_inside)
{
    const fc_judged *best = NULL;
    for (guint i = 0; i < self->inquiry->logs->len; i++) {
        const fc_judged *other = fc_inquiry_log(self->inquiry, i);
        if ((!heard || other->kind != heard->kind) &&
            other->readings[other->largest].is_wire_bound &&
            (!best || other->findings[FC_BANDWIDTH].factor < best->findings[FC_BANDWIDTH].factor) &&
            is_witness(self->log, other) &&
            (fc_result_domains(fc_judged_point(other, 0)->result) == 1) == is_inside)
            best = other;
    }
    return best;
}

/* Rules out each fault of every host under which that log could not have been as fast as it was. */
static void hear(const search *self, const fc_judged *witness)
{
    for (guint i = 0; witness && i < self->faults->len; i++) {
        fault *one = &g_array_index(self->faults, fault, i);
        if (one->reach != EVERY_HOST || isinf(one->misfit))
            continue;
        const fc_change *own = &g_array_index(self->changes, fc_change, one->change);
        g_autoptr(GArray) change = fc_changes_new();
        fc_change copy = {NULL, fc_value_ref(own->settings)};
        fc_value_set(&copy.settings, "algorithm", NULL);
        g_array_append_val(change, copy);
        g_autofree double *factor =
            fc_inquiry_try(self->inquiry, witness, &witness->largest, 1, change);
        if (*factor < TOO_FAST_FOR_FAULT * MIN(witness->readings[witness->largest].factor, 1))
            one->misfit = INFINITY;
    }
}

static void hear_witnesses(const search *self)
{
    const fc_judged *first = next_witness(self, NULL, false);
    hear(self, first);
    hear(self, next_witness(self, first, false));
    hear(self, next_witness(self, NULL, true));
}

static int compare_faults(const void *left, const void *right)
{
    const fault *a = left, *b = right;
    if (a->has_any_rate || b->has_any_rate) /* the sort is stable */
        return a->has_any_rate - b->has_any_rate;
    return (a->misfit > b->misfit) - (a->misfit < b->misfit);
}

fc_diagnosis fc_causes_logged(const fc_judged *log)
{
    const fc_nccl_debug *debug = log->curve->debug;
    const json_t *result = fc_judged_point(log, 0)->result;
    if (!debug || fc_json_get_number(result, "nodes") < 2)
        return (fc_diagnosis){0};
    const fc_platform *platform = log->platform;
    if (debug->has_mnnvl == FC_LOGGED_NO && json_object_get(result, "domains"))
        return (fc_diagnosis){
            json_pack("[s]", "no NVLink between the hosts (MNNVL off)"),
            "it had no NVLink between the hosts",
            "check that the IMEX service runs on each host, and that NCCL_MNNVL_ENABLE is not 0"};
    if (fc_result_domains(result) == 1)
        return (fc_diagnosis){0};
    if (debug->uses_sockets == FC_LOGGED_YES && !platform->link->over_sockets)
        return (fc_diagnosis){json_pack("[s]", "TCP instead of RDMA"),
                              "it ran over sockets, and not RDMA",
                              "find out why NCCL fell back to sockets: check NCCL_IB_DISABLE, "
                              "NCCL_IB_HCA and that the job sees /dev/infiniband"};
    if (debug->has_gpudirect == FC_LOGGED_NO && !platform->node.staged &&
        !platform->link->over_sockets)
        return (fc_diagnosis){
            json_pack("[s]", "GPUDirect RDMA off"), "GPUDirect RDMA was off",
            "check that nvidia-peermem is loaded or DMA-BUF works, and check NCCL_NET_GDR_LEVEL"};
    return (fc_diagnosis){0};
}

fc_diagnosis fc_causes_find(const fc_inquiry *inquiry, const fc_judged *log)
{
    fc_diagnosis causes = fc_causes_logged(log);
    if (causes.names)
        return causes;
    const fc_platform *platform = log->platform;
    g_autoptr(GArray) changes = fc_changes_new(), faults = g_array_new(FALSE, FALSE, sizeof(fault));
    search self = {inquiry, log, platform, changes, faults};
    list_faults(&self);
    guint chosen[MOST_SIZES], count = choose_readings(log, chosen);
    g_autofree double *factors = fc_inquiry_try(inquiry, log, chosen, count, changes);
    fault *all = (fault *)(void *)faults->data;
    bool are_cleared = are_hosts_cleared(&self), is_everywhere = is_widespread(&self);
    for (guint i = 0; i < faults->len; i++)
        if (all[i].reach == ONE_HOST ? !are_cleared && !is_everywhere
                                     : all[i].reach != ONE_LINK || !is_everywhere)
            all[i].misfit =
                misfit_of(log, chosen, count, &factors[(size_t)i * count],
                          fc_value_get(g_array_index(changes, fc_change, i).settings, "algorithm"));
    for (guint i = 0; i < faults->len && log->findings[FC_BANDWIDTH].standing == FC_SLOWER; i++)
        if (all[i].reach != THIS_RUN && !all[i].has_any_rate &&
            factors[(size_t)i * count] < FASTER_THAN_WIRE)
            all[i].misfit = INFINITY;
    hear_witnesses(&self);
    g_array_sort(faults, compare_faults);
    causes.names = json_array();
    for (guint i = 0; i < faults->len; i++) {
        if (isinf(all[i].misfit) ||
            (!all[i].has_any_rate && all[i].misfit > all[0].misfit + TELLS_APART))
            continue;
        json_array_append_new(causes.names,
                              json_string(g_array_index(changes, fc_change, all[i].change).name));
        causes.next = causes.next ? causes.next : all[i].next;
    }
    return causes;
}
