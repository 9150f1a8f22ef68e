/* Chooses among NCCL's algorithms and protocols as NCCL does, by its own estimate of their times.
 * The formulas and figures are the terms in the library's file. */
#include <math.h>

#include "base/names.h"
#include "models/collective/registry.h"
#include "models/library/nccl/costs.h"
#include "models/library/planning.h"

static const char *const protocol_labels[] = {
    [FC_NCCL_LL] = "LL", [FC_NCCL_LL128] = "LL128", [FC_NCCL_SIMPLE] = "Simple"};

bool fc_nccl_has(const fc_plan *plan, const fc_algorithm *algorithm)
{
    g_auto(fc_diagnostics) diagnostics = {0};
    g_auto(fc_terms) terms =
        fc_nccl_terms(&diagnostics, plan, algorithm, protocol_labels[FC_NCCL_SIMPLE]);
    return fc_nccl_term(&terms, "released") != 0;
}

/* The number of channels, their chunks and their bandwidth follow from the links' rates, so pinning
 * the rates pins them. */
static void pin_channels(fc_terms *terms, const fc_platform *platform)
{
    fc_link_rates pinned = platform->library.pinned.links;
    pinned.has_nvlink = fc_link_rates_of(platform).has_nvlink;
    fc_nccl_define_links(terms, pinned);
}

static void set_method(fc_diagnostics *diagnostics, const fc_call_request *request,
                       const fc_algorithm *algorithm, fc_nccl_protocol protocol, fc_plan *plan)
{
    const fc_platform *platform = plan->platform;
    g_auto(fc_terms) terms = fc_nccl_terms(diagnostics, plan, algorithm, protocol_labels[protocol]);
    fc_method *method = &plan->method;
    *method = algorithm->defaults;
    method->algorithm = algorithm;
    if (platform->library.pinned.includes_channels)
        pin_channels(&terms, platform);
    method->channels = (int)CLAMP(fc_nccl_term(&terms, "channels"), 1, FC_MOST_CHANNELS);
    method->slices = (int)CLAMP(fc_nccl_term(&terms, "slices"), 1, 2);
    if (algorithm->by_node) {
        if (request->channels)
            method->channels = request->channels;
        fc_terms_set(&terms, "channels", method->channels);
        uint64_t chunk = request->parameters.has_segment
                             ? request->parameters.segment_bytes
                             : (uint64_t)CLAMP(fc_nccl_term(&terms, "chunk"), 0, 0x1p50);
        method->segment_bytes =
            chunk ? MAX(chunk / plan->call.element_bytes, 1) * plan->call.element_bytes : 0;
    }
    /* A ring or a tree leaves a node by the NIC on its receiver's rail in every release. Grouped
     * sends need PXN for that. */
    method->relayed =
        algorithm->by_node ||
        ((request->pxn ? request->pxn == FC_PXN_ON : fc_nccl_term(&terms, "pxn") != 0) &&
         platform->node.internal);
    g_autofree char *why = g_strconcat("on ", algorithm->name, NULL);
    fc_read_unused(diagnostics, request->source,
                   algorithm->by_node ? "radix window within between pxn"
                                      : "radix window within between segment channels",
                   why);
    plan->library = platform->library.nccl_name;
    plan->protocol = protocol_labels[protocol];
    plan->runs_on_own_stream = true;
    fc_nccl_set_costs(&terms, plan);
}

static bool has_protocol(const fc_algorithm *algorithm, fc_nccl_protocol protocol)
{
    return protocol == FC_NCCL_SIMPLE || fc_name_index(algorithm->nccl, "ring tree") >= 0;
}

/* Gives NCCL's estimate of the time, or returns false if it would not consider this candidate. What
 * the user forces is considered even so, as with NCCL_ALGO and NCCL_PROTO. */
static bool estimate(fc_diagnostics *diagnostics, const fc_plan *plan,
                     const fc_algorithm *algorithm, fc_nccl_protocol protocol,
                     bool is_algorithm_forced, bool is_protocol_forced, double *time_us)
{
    const fc_library *library = &plan->platform->library;
    bool may_use_ll128 = fc_read_bool(diagnostics, library->nccl_costs, "network_ll128", true) ||
                         plan->reach <= FC_SAME_DOMAIN;
    g_auto(fc_terms) terms = fc_nccl_terms(diagnostics, plan, algorithm, protocol_labels[protocol]);
    if (library->pinned.links.nic_Bps > 0)
        fc_nccl_define_links(&terms, library->pinned.links);
    if (!is_protocol_forced &&
        !(fc_nccl_term(&terms, "has_protocol") && (protocol != FC_NCCL_LL128 || may_use_ll128)))
        return false;
    if (!is_algorithm_forced &&
        !(fc_nccl_term(&terms, "has_algorithm") && fc_plan_allows(plan, algorithm)))
        return false;
    bool has_choice = plan->call.ranks > 1 && !(is_algorithm_forced && is_protocol_forced);
    *time_us = has_choice ? fc_nccl_term(&terms, "time") : 0;
    return true;
}

/* Takes the algorithm and protocol with the least estimated time, and the first of several. */
bool fc_plan_choose_nccl(fc_diagnostics *diagnostics, const fc_call_request *request,
                         const fc_algorithm *named, fc_plan *plan)
{
    fc_nccl_protocol forced = request->protocol, best_protocol = FC_NCCL_AUTO;
    const fc_algorithm *best = NULL, *any = NULL;
    double best_us = INFINITY;
    fc_plan_layout(plan);
    fc_nccl_check_costs(diagnostics, plan->platform->library.nccl_costs, 0);
    for (const fc_algorithm *const *row = fc_algorithms; *row; row++) {
        if ((*row)->collective != request->collective || !(*row)->nccl || (named && *row != named))
            continue;
        any = *row;
        for (fc_nccl_protocol protocol = FC_NCCL_LL; protocol <= FC_NCCL_SIMPLE; protocol++) {
            double time_us = 0;
            if (has_protocol(*row, protocol) && (!forced || protocol == forced) &&
                estimate(diagnostics, plan, *row, protocol, named, forced, &time_us) &&
                (!best || time_us < best_us)) {
                best = *row;
                best_protocol = protocol;
                best_us = time_us;
            }
        }
    }
    const fc_value *name = request->algorithm;
    if (named && !fc_nccl_has(plan, named))
        fc_fail(diagnostics, name->at, "%s does not have %s yet; name a later release",
                plan->platform->library.nccl_name, named->name);
    else if (any && !best)
        fc_fail(diagnostics, fc_call_request_at(request, NULL), "%s has only the protocol simple",
                any->name);
    if (best && fc_is_ok(diagnostics))
        set_method(diagnostics, request, best, best_protocol, plan);
    return any;
}
