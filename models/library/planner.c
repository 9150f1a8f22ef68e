/* Turns a request into a plan: sizes the data, and has a library choose and price the algorithm. */
#include <math.h>

#include "base/names.h"
#include "models/collective/lua/lua_algorithm.h"
#include "models/collective/registry.h"
#include "models/library/planning.h"

static void check_precondition(fc_diagnostics *diagnostics, const fc_call_request *request,
                               const fc_plan *plan)
{
    const fc_algorithm *algorithm = plan->method.algorithm;
    if (!fc_plan_allows(plan, algorithm))
        fc_fail(diagnostics,
                request->algorithm ? request->algorithm->at : fc_call_request_at(request, NULL),
                "%s %s needs '%s', and here P is %d ranks on N = %d nodes, with at most k = "
                "%d on one%s",
                fc_collectives[algorithm->collective].name, algorithm->name, algorithm->needs,
                plan->call.ranks, plan->nodes, plan->ranks_per_node,
                algorithm->in_nvswitch
                    ? "; set nodes.nvls and network.sharp where the machine has them"
                : algorithm->in_network ? "; set network.sharp if the machine has it, and use rdma"
                                        : "");
}

/* Under the link model primitives, each rank spends the measured time and then runs a barrier whose
 * messages are free. Returns false for a point-to-point pattern, which runs as usual on links that
 * have the measured prices. */
static bool price_from_curves(fc_diagnostics *diagnostics, const fc_call_request *request,
                              fc_plan *plan)
{
    const fc_platform *platform = plan->platform;
    fc_collective_id id = request->collective;
    if (fc_collectives[id].before == FC_NOBODY) {
        fc_primitives_check_message(diagnostics, &platform->primitives,
                                    plan->reach <= FC_SAME_DOMAIN, plan->bytes,
                                    &plan->is_extrapolated);
        return false;
    }
    fc_read_unused(diagnostics, request->source, "algorithm segment radix window protocol channels",
                   "on a call that is priced from measured curves");
    plan->is_priced = true;
    plan->priced =
        (fc_algorithm){.collective = id,
                       .name = "measured",
                       .step = fc_algorithm_find(FC_BARRIER, "dissemination", false)->step};
    plan->method.algorithm = &plan->priced;
    fc_connection_profile no_cost = fc_profile_with_costs(
        platform->link, FC_BY_NOBODY, (fc_link_range){.bandwidth_Bps = INFINITY});
    plan->profiles = (fc_connection_profiles){no_cost, no_cost};
    fc_primitive call = {id, plan->nodes, plan->call.ranks, platform->library.kind == FC_NCCL};
    if (call.ranks > 1)
        plan->launch_s = fc_primitives_time_s(diagnostics, &platform->primitives, call, plan->bytes,
                                              &plan->is_extrapolated);
    return true;
}

static bool overrides_library(const fc_call_request *request, const fc_plan *plan)
{
    fc_platform unwatched = *plan->platform;
    unwatched.usage = NULL;
    fc_call_request automatic = *request;
    automatic.algorithm = NULL;
    g_auto(fc_diagnostics) quiet = {0};
    int ranks = plan->call.ranks;
    g_autoptr(fc_plan) usual = fc_plan_new(
        &quiet, &automatic, &unwatched, plan->locations,
        plan->members ? g_memdup2(plan->members, ranks * sizeof *plan->members) : NULL, ranks, 1);
    return !usual || usual->method.algorithm != plan->method.algorithm;
}

static fc_corrected_call corrected_call(const fc_call_request *request, const fc_plan *plan)
{
    const fc_platform *platform = plan->platform;
    return (fc_corrected_call){.collective = request->collective,
                               .nodes = plan->nodes,
                               .ranks = plan->call.ranks,
                               .library = plan->protocol ? platform->library.nccl_name
                                                         : platform->library.mpi_name,
                               .protocol = plan->protocol,
                               .device_buffers = platform->node.device_buffers};
}

static void find_correction(const fc_call_request *request, bool is_named, fc_plan *plan)
{
    const fc_platform *platform = plan->platform;
    if (plan->call.ranks == 1 || !fc_corrections_have(platform->corrections, request->collective))
        return;
    fc_corrected_call call = corrected_call(request, plan);
    call.algorithm = plan->method.algorithm->name;
    call.window = plan->method.window;
    call.overrides_library = is_named && !plan->protocol && overrides_library(request, plan);
    plan->correction = fc_corrections_find(platform->corrections, call, plan->bytes);
    fc_platform_note_use(
        platform, plan->correction.factor != 1 || plan->is_inferred ? FC_USED_CORRECTION : 0);
}

static void choose(fc_diagnostics *diagnostics, const fc_call_request *request, fc_plan *plan)
{
    fc_collective_id collective = request->collective;
    bool under_nccl = plan->platform->library.kind == FC_NCCL;
    const fc_value *name = request->algorithm;
    const fc_algorithm *named =
        name && !fc_name_equal(name->text, "auto")
            ? fc_plan_read_algorithm(diagnostics, plan, collective, name, under_nccl)
            : NULL;
    if (!fc_is_ok(diagnostics))
        return;
    bool wants_nccl = named ? named->nccl != NULL : under_nccl;
    if (!wants_nccl || !fc_plan_choose_nccl(diagnostics, request, named, plan))
        fc_plan_choose_mpi(diagnostics, request, named,
                           fc_corrections_algorithm(plan->platform->corrections,
                                                    corrected_call(request, plan), plan->bytes),
                           plan);
    if (fc_is_ok(diagnostics))
        check_precondition(diagnostics, request, plan);
    if (fc_is_ok(diagnostics) && !plan->protocol && plan->platform->library.lacks_mpi_settings)
        fc_warn(diagnostics, FC_NOWHERE,
                "MPI runs this %s with NCCL's settings, though the platform's 'libraries' "
                "sets the two apart; give --library mpi to use MPI's",
                fc_collectives[collective].name);
    if (fc_is_ok(diagnostics))
        find_correction(request, named, plan);
    if (fc_is_ok(diagnostics) && plan->lua_algorithms->len)
        fc_lua_algorithms_prove_in_call(diagnostics, plan->lua_algorithms, &plan->call);
}

static void find_nodes_and_reach(fc_plan *plan)
{
    if (plan->platform->node.ranks > 1) {
        plan->nodes = fc_plan_layout(plan)->nodes;
        plan->ranks_per_node = plan->layout->most;
    }
    for (int rank = 1; rank < plan->call.ranks && plan->reach < FC_ACROSS_NETWORK; rank++) {
        fc_distance distance = fc_distance_between(plan->platform, fc_plan_location(plan, 0).node,
                                                   fc_plan_location(plan, rank).node);
        plan->reach = MAX(plan->reach, distance);
    }
}

fc_plan *fc_plan_new(fc_diagnostics *diagnostics, const fc_call_request *request,
                     const fc_platform *platform, const fc_location *locations, int *members,
                     int ranks, uint64_t seed)
{
    g_assert(ranks >= 1 && request->collective < FC_COLLECTIVE_COUNT);
    g_autoptr(fc_plan) plan = g_new(fc_plan, 1);
    *plan = (fc_plan){.call = {.method = &plan->method, .ranks = ranks},
                      .platform = platform,
                      .locations = locations,
                      .members = members,
                      .nodes = ranks,
                      .ranks_per_node = 1,
                      .correction = {.factor = 1},
                      .fallbacks = g_string_new(NULL),
                      .lua_algorithms = g_ptr_array_new_with_free_func(fc_lua_algorithm_free)};
    const fc_collective *collective = &fc_collectives[request->collective];
    if (!collective->rooted)
        fc_read_unused(diagnostics, request->source, "root", "on a collective that has none");
    else if (request->root >= 0 && request->root < ranks)
        plan->call.root = request->root;
    else
        fc_fail(diagnostics, fc_call_request_at(request, "root"),
                "'%d' will not do for root; give a whole number from 0 to %d", request->root,
                ranks - 1);
    if (collective->paired && ranks % 2)
        fc_fail(diagnostics, fc_call_request_at(request, "collective"),
                "%s runs on pairs; give an even number of ranks, not %d", collective->name, ranks);
    find_nodes_and_reach(plan);
    fc_plan_set_data(diagnostics, request, seed, plan);
    plan->is_uncached =
        !fc_node_keeps_cached(&platform->node, plan->call.count * plan->call.element_bytes);
    if (fc_is_ok(diagnostics) &&
        !(platform->primitives.are_used && price_from_curves(diagnostics, request, plan)))
        choose(diagnostics, request, plan);
    return fc_is_ok(diagnostics) ? g_steal_pointer(&plan) : NULL;
}

fc_plan *fc_plan_read(fc_diagnostics *diagnostics, const fc_value *keys,
                      const fc_platform *platform, const fc_location *locations, int *members,
                      int ranks, uint64_t seed)
{
    fc_call_request request;
    if (fc_call_request_read(diagnostics, keys, &request))
        return fc_plan_new(diagnostics, &request, platform, locations, members, ranks, seed);
    g_free(members);
    return NULL;
}

bool fc_plan_has_alternative(const fc_plan *plan, const fc_algorithm *algorithm)
{
    const fc_algorithm *chosen = plan->method.algorithm;
    if (algorithm->collective != chosen->collective || !algorithm->nccl != !chosen->nccl ||
        !fc_plan_allows(plan, algorithm))
        return false;
    if (algorithm->nccl)
        return fc_nccl_has(plan, algorithm);
    return fc_plan_has_levels_for(plan, algorithm);
}
