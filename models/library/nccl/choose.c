/* Chooses among NCCL's algorithms and protocols as NCCL does: of those that may run, the one with
 * the least estimated time. */
#include <math.h>

#include "base/names.h"
#include "models/collective/patterns.h"
#include "models/collective/registry.h"
#include "models/library/nccl/communicator.h"
#include "models/library/planning.h"

static const char *const protocol_labels[] = {
    [FC_NCCL_LL] = "LL", [FC_NCCL_LL128] = "LL128", [FC_NCCL_SIMPLE] = "Simple"};

typedef struct {
    const fc_algorithm *algorithm; /* NULL for none, or for any */
    fc_nccl_protocol protocol;
    int channels; /* 0 leaves them to NCCL */
} candidate;

/* For a plan that has its layout by domains, as if the platform had these links. */
static fc_nccl_communicator communicator_of(fc_diagnostics *diagnostics, const fc_plan *plan,
                                            fc_link_rates links)
{
    const fc_platform *platform = plan->platform;
    const fc_layout *layout = plan->layout;
    fc_nccl_communicator self = {.diagnostics = diagnostics,
                                 .platform = platform,
                                 .which = {.nodes = layout->nodes,
                                           .is_lone_gpu = layout->most == 1,
                                           .over_pcie = !links.has_nvlink && layout->most > 1,
                                           .host = platform->node.host,
                                           .stack = fc_network_stack_of(platform->link),
                                           .architecture = platform->node.device.architecture},
                                 .ranks = layout->ranks,
                                 .nodes = layout->nodes,
                                 .ranks_per_node = layout->most,
                                 .nics = fc_layout_fewest_heads(layout) * layout->nics_per_rank,
                                 .links = links};
    fc_nccl_search_channels(&self);
    return self;
}

bool fc_nccl_has(const fc_plan *plan, const fc_algorithm *algorithm)
{
    g_auto(fc_diagnostics) quiet = {0};
    fc_nccl_communicator release = {.diagnostics = &quiet, .platform = plan->platform};
    fc_nccl_consider(&release, algorithm, FC_NCCL_SIMPLE);
    return fc_nccl_flag(&release, "has_algorithm");
}

static bool device_has_ll128(const fc_nccl_communicator *self)
{
    const fc_value *list = fc_nccl_constant(self, "ll128_capabilities");
    int capability = self->platform->node.device.compute_capability;
    if (list && list->text && fc_name_equal(list->text, "any"))
        return capability >= 70;
    bool found = false;
    for (guint i = 0; i < fc_value_count(list); i++)
        found |=
            fc_read_int(self->diagnostics, fc_value_item(list, i), NULL, 0, 1000, 0) == capability;
    return found;
}

/* A GPU reaches a NIC directly unless the data passes through the host's memory. */
static bool has_gpudirect(const fc_platform *platform)
{
    return !platform->node.staged && !platform->link->over_sockets;
}

/* LL128 needs writes of 128 bytes to arrive whole, which only some paths guarantee. HPE's blades
 * join their Slingshot NICs to the CPU, and only Grace has a safe way from there to a GPU. */
static bool is_ll128_safe(const fc_nccl_communicator *self)
{
    bool nic_is_far = fc_name_equal(self->platform->link->family, "slingshot") &&
                      self->which.host != FC_GRACE_HOST,
         by_default =
             has_gpudirect(self->platform) && !nic_is_far && fc_nccl_flag(self, "network_ll128");
    return device_has_ll128(self) && !self->which.over_pcie &&
           (self->nodes == 1 || fc_read_bool(self->diagnostics, self->platform->library.nccl_costs,
                                             "network_ll128", by_default));
}

/* A list of protocols that names LL128 enables it, as NCCL_PROTO does. */
static bool may_use_protocol(const fc_nccl_communicator *self, fc_nccl_protocol protocol)
{
    unsigned listed = self->platform->library.nccl_setup.protocols;
    if (fc_nccl_considers(self, "p2p"))
        return true;
    if (listed != UINT_MAX)
        return listed >> (protocol - FC_NCCL_LL) & 1;
    return protocol != FC_NCCL_LL128 || is_ll128_safe(self);
}

static bool may_use_algorithm(const fc_nccl_communicator *self, const fc_plan *plan,
                              const fc_algorithm *algorithm)
{
    const fc_nccl_setup *setup = &self->platform->library.nccl_setup;
    bool spans_nodes = self->nodes > 1;
    if (fc_nccl_considers(self, "p2p"))
        return true;
    if (!(setup->algorithms >> fc_name_index(algorithm->nccl, FC_NCCL_ALGORITHM_NAMES) & 1) ||
        !fc_nccl_flag(self, "has_algorithm") || !fc_plan_allows(plan, algorithm) ||
        (algorithm->in_network && spans_nodes && !setup->has_collnet))
        return false;
    if (fc_nccl_considers_nvls(self))
        return self->ranks_per_node > 2 && (spans_nodes ? fc_nccl_flag(self, "nvls_across_nodes")
                                                        : fc_nccl_considers(self, "nvls"));
    if (fc_nccl_considers(self, "pat"))
        return self->ranks_per_node == 1;
    return spans_nodes || !fc_nccl_considers(self, "collnet");
}

/* Takes the first of several with the least time. What is `forced` runs even where NCCL would not
 * consider it. */
static candidate find_fastest(fc_nccl_communicator self, const fc_plan *plan,
                              fc_collective_id collective, candidate forced)
{
    candidate best = {0};
    double best_us = INFINITY, total_bytes = (double)fc_everything(&plan->call).bytes;
    for (const fc_algorithm *const *row = fc_algorithms; *row; row++) {
        if ((*row)->collective != collective || !(*row)->nccl ||
            (forced.algorithm && *row != forced.algorithm))
            continue;
        fc_nccl_protocol first = fc_algorithm_has_protocols(*row) ? FC_NCCL_LL : FC_NCCL_SIMPLE;
        for (fc_nccl_protocol protocol = first; protocol <= FC_NCCL_SIMPLE; protocol++) {
            fc_nccl_consider(&self, *row, protocol);
            bool is_only_one = forced.algorithm && first == FC_NCCL_SIMPLE;
            if ((forced.protocol ? protocol != forced.protocol
                                 : !is_only_one && !may_use_protocol(&self, protocol)) ||
                (!forced.algorithm && !may_use_algorithm(&self, plan, *row)))
                continue;
            double time_us = fc_nccl_estimate_us(&self, collective, total_bytes);
            if (!best.algorithm || time_us < best_us) {
                best = (candidate){*row, protocol, forced.channels};
                best_us = time_us;
            }
        }
    }
    return best;
}

/* The first of the platform's `choices` that is for this call and can run. */
static candidate find_listed(const fc_plan *plan, fc_collective_id collective)
{
    const GArray *choices = plan->platform->library.nccl_setup.choices;
    uint64_t bytes = fc_everything(&plan->call).bytes;
    for (guint i = 0; i < choices->len; i++) {
        const fc_nccl_choice *one = &g_array_index(choices, fc_nccl_choice, i);
        if (one->collective != fc_collectives[collective].name || one->nodes != plan->nodes ||
            one->ranks != plan->call.ranks || bytes < one->from_bytes || bytes > one->to_bytes)
            continue;
        const fc_algorithm *algorithm = fc_algorithm_of_nccl(collective, one->algorithm);
        if (fc_plan_allows(plan, algorithm))
            return (candidate){algorithm, (fc_nccl_protocol)(FC_NCCL_LL + one->protocol),
                               one->channels};
    }
    return (candidate){0};
}

static candidate choose(const fc_nccl_communicator *self, const fc_plan *plan,
                        fc_collective_id collective, candidate forced)
{
    candidate listed = find_listed(plan, collective);
    if (listed.algorithm && (!forced.algorithm || forced.algorithm == listed.algorithm) &&
        (!forced.protocol || forced.protocol == listed.protocol)) {
        listed.channels = forced.channels ? forced.channels : listed.channels;
        return listed;
    }
    candidate best = find_fastest(*self, plan, collective, forced);
    if (best.algorithm || forced.algorithm)
        return best;
    forced.algorithm = fc_algorithm_of_nccl(collective, "ring");
    return forced.algorithm ? find_fastest(*self, plan, collective, forced) : best;
}

/* A ring or a tree leaves a node by the NIC on its receiver's rail in every release. Grouped sends
 * need PXN for that. */
static bool is_relayed(const fc_nccl_communicator *self, const fc_call_request *request,
                       const fc_plan *plan)
{
    if (plan->method.algorithm->by_node)
        return !plan->layout->alternates;
    bool by_default =
        self->links.has_nvlink && has_gpudirect(self->platform) && fc_nccl_flag(self, "pxn");
    return (request->pxn ? request->pxn == FC_PXN_ON : by_default) && self->platform->node.internal;
}

static void set_method(fc_nccl_communicator self, const fc_call_request *request, candidate chosen,
                       fc_plan *plan)
{
    const fc_algorithm *algorithm = chosen.algorithm;
    fc_method *method = &plan->method;
    *method = algorithm->defaults;
    method->algorithm = algorithm;
    fc_nccl_consider(&self, algorithm, chosen.protocol);
    fc_nccl_divide(&self, chosen.channels, plan);
    if (algorithm->by_node && request->parameters.has_segment)
        method->segment_bytes = request->parameters.segment_bytes;
    if (method->segment_bytes)
        method->segment_bytes =
            MAX(method->segment_bytes / plan->call.element_bytes, 1) * plan->call.element_bytes;
    method->relayed = is_relayed(&self, request, plan);
    g_autofree char *why = g_strconcat("on ", algorithm->name, NULL);
    fc_read_unused(self.diagnostics, request->source,
                   algorithm->by_node ? "radix window within between pxn"
                                      : "radix window within between segment channels",
                   why);
    plan->library = plan->platform->library.nccl_name;
    plan->protocol = protocol_labels[chosen.protocol];
    plan->nccl_could_choose =
        may_use_algorithm(&self, plan, algorithm) && may_use_protocol(&self, chosen.protocol);
    plan->runs_on_own_stream = true;
    fc_nccl_set_costs(&self, plan);
}

static const fc_algorithm *any_algorithm_of(fc_collective_id collective)
{
    const fc_algorithm *ring = fc_algorithm_of_nccl(collective, "ring");
    return ring ? ring : fc_algorithm_of_nccl(collective, "p2p");
}

bool fc_plan_choose_nccl(fc_diagnostics *diagnostics, const fc_call_request *request,
                         const fc_algorithm *named, fc_plan *plan)
{
    const fc_library *library = &plan->platform->library;
    const fc_algorithm *any = named ? named : any_algorithm_of(request->collective);
    if (!any)
        return false;
    fc_plan_lay_out_by_domains(plan);
    fc_link_rates own = fc_link_rates_of(plan->platform), pinned = library->pinned.links;
    fc_nccl_communicator self = communicator_of(diagnostics, plan, own), choosing = self;
    if (pinned.nic_Bps > 0)
        choosing = communicator_of(diagnostics, plan, pinned);
    candidate best = choose(&choosing, plan, request->collective,
                            (candidate){named, request->protocol, request->channels});
    if (named && !fc_nccl_has(plan, named))
        fc_fail(diagnostics, request->algorithm->at,
                "%s does not have %s yet; name a later release", library->nccl_name, named->name);
    else if (!best.algorithm)
        fc_fail(diagnostics, fc_call_request_at(request, NULL), "%s has only the protocol simple",
                any->name);
    if (library->pinned.includes_channels) {
        pinned.has_nvlink = own.has_nvlink;
        self = communicator_of(diagnostics, plan, pinned);
    }
    if (best.algorithm && fc_is_ok(diagnostics))
        set_method(self, request, best, plan);
    return true;
}
