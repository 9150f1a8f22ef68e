/* Simulates a few of a log's sizes again under each fault that is known to slow machines down. */
#include "validate/diagnose/causes.h"

#include "validate/diagnose/known_faults.h"
#include "validate/readers/nccl_debug.h"

/* A fault explains a log if it at least halves the mean |log(measured / predicted)| at the slow
 * sizes, and leaves less than EXPLAINS. Fits within TELLS_APART of the best are equally good. */
static const double EXPLAINS = 0.22, TELLS_APART = 0.08;

/* No machine is faster than its fault allows, but for the model's error of about this factor. */
static const double TOO_FAST_FOR_FAULT = 0.8;

/* The same for the largest size, on links whose rate the fault fixes. */
static const double FASTER_THAN_WIRE = 0.9;

enum { MOST_SIZES = 5 };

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
static bool are_hosts_cleared(const fc_fault_search *self)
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
static bool is_widespread(const fc_fault_search *self)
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
static const fc_judged *next_witness(const fc_fault_search *self, const fc_judged *heard,
                                     bool is_inside)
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
static void hear(const fc_fault_search *self, const fc_judged *witness)
{
    for (guint i = 0; witness && i < self->faults->len; i++) {
        fc_known_fault *one = &g_array_index(self->faults, fc_known_fault, i);
        if (one->reach != FC_EVERY_HOST || isinf(one->misfit))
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

static void hear_witnesses(const fc_fault_search *self)
{
    const fc_judged *first = next_witness(self, NULL, false);
    hear(self, first);
    hear(self, next_witness(self, first, false));
    hear(self, next_witness(self, NULL, true));
}

static int compare_faults(const void *left, const void *right)
{
    const fc_known_fault *a = left, *b = right;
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
    g_autoptr(GArray) changes = fc_changes_new(),
                      faults = g_array_new(FALSE, FALSE, sizeof(fc_known_fault));
    fc_fault_search self = {inquiry, log, changes, faults};
    fc_known_faults_list(&self);
    guint chosen[MOST_SIZES], count = choose_readings(log, chosen);
    g_autofree double *factors = fc_inquiry_try(inquiry, log, chosen, count, changes);
    fc_known_fault *all = (fc_known_fault *)(void *)faults->data;
    bool are_cleared = are_hosts_cleared(&self), is_everywhere = is_widespread(&self);
    for (guint i = 0; i < faults->len; i++)
        if (all[i].reach == FC_ONE_HOST ? !are_cleared && !is_everywhere
                                        : all[i].reach != FC_ONE_LINK || !is_everywhere)
            all[i].misfit =
                misfit_of(log, chosen, count, &factors[(size_t)i * count],
                          fc_value_get(g_array_index(changes, fc_change, i).settings, "algorithm"));
    for (guint i = 0; i < faults->len && log->findings[FC_BANDWIDTH].standing == FC_SLOWER; i++)
        if (all[i].reach != FC_THIS_RUN && !all[i].has_any_rate &&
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
