/* One call of a collective, ready to run. */
#include "models/library/plan.h"

#include <math.h>

#include "base/names.h"
#include "models/collective/lua/written.h"
#include "models/collective/patterns.h"
#include "models/collective/registry.h"

const fc_layout *fc_plan_layout(fc_plan *plan)
{
    if (!plan->layout)
        plan->call.layout = plan->layout = fc_layout_new(
            plan->platform, plan->locations, plan->members, plan->call.ranks, plan->call.root);
    return plan->layout;
}

void fc_plan_define(const fc_plan *plan, fc_terms *terms)
{
    const fc_method *method = &plan->method;
    double segment =
        (double)(method->segment_bytes ? MIN(method->segment_bytes, plan->bytes) : plan->bytes);
    const struct {
        const char *name;
        double value;
    } given[] = {
        {"P", plan->call.ranks},
        {"N", plan->nodes},
        {"k", plan->ranks_per_node},
        {"root", plan->call.root},
        {"n", (double)plan->bytes},
        {"total", (double)fc_everything(&plan->call).bytes},
        {"count", (double)plan->call.count},
        {"s", segment},
        {"S", segment > 0 ? ceil((double)plan->bytes / segment) : 1},
        {"r", method->radix},
        {"w", method->window},
        {"sharp", plan->platform->sharp},
        {"nvls", plan->platform->node.nvls},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(given); i++)
        fc_terms_set(terms, given[i].name, given[i].value);
}

bool fc_plan_allows(const fc_plan *plan, const fc_algorithm *algorithm)
{
    if (!algorithm->needs)
        return true;
    fc_plan trial = *plan;
    if (algorithm != plan->method.algorithm)
        trial.method = algorithm->usual;
    g_auto(fc_diagnostics) diagnostics = {0};
    g_auto(fc_terms) terms = {.diagnostics = &diagnostics};
    fc_plan_define(&trial, &terms);
    return fc_formula(&terms, algorithm->needs, FC_NOWHERE) != 0;
}

static void check_precondition(fc_diagnostics *diagnostics, const fc_call_request *request,
                               const fc_plan *plan)
{
    const fc_algorithm *algorithm = plan->method.algorithm;
    const fc_value *name = request->algorithm;
    if (!fc_plan_allows(plan, algorithm))
        fc_fail(diagnostics, name ? name->at : fc_call_request_at(request, NULL),
                "%s %s needs '%s', and here P is %d ranks on N = %d nodes, with at most k = "
                "%d on one%s",
                fc_collectives[algorithm->collective].name, algorithm->name, algorithm->needs,
                plan->call.ranks, plan->nodes, plan->ranks_per_node,
                algorithm->in_nvswitch
                    ? "; set nodes.nvls and network.sharp where the machine has them"
                : algorithm->in_network ? "; set network.sharp if the machine has it, and use rdma"
                                        : "");
}

/* MPI first copies what a rank contributes to its own result. NCCL's costs include such work. */
static void price_work(fc_collective_id id, fc_plan *plan)
{
    const fc_work_rates *rates = &plan->platform->node.work;
    const fc_collective *collective = &fc_collectives[id];
    double speedup = fc_work_speedup(rates, fc_everything(&plan->call).bytes);
    bool copies = id == FC_ALLREDUCE || (collective->before == FC_ITS_OWNER && !collective->rooted);
    plan->reduction_Bps = speedup * rates->reduction_Bps;
    if (copies && rates->copy_Bps > 0 && !plan->method.algorithm->in_network)
        plan->launch_s = (double)plan->bytes / (speedup * rates->copy_Bps);
}

/* A barrier that costs nothing, before which each rank spends the measured time. Point-to-point
 * patterns run as they are, on links that carry the measured prices. */
static bool price_from_curves(fc_diagnostics *diagnostics, const fc_call_request *request,
                              fc_collective_id id, fc_plan *plan)
{
    const fc_platform *platform = plan->platform;
    if (fc_collectives[id].before == FC_NOBODY) {
        fc_primitives_check_message(diagnostics, &platform->primitives, plan->nodes == 1,
                                    plan->bytes, &plan->is_extrapolated);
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
    fc_connection_profile free = fc_profile_with_costs(platform->link, FC_BY_NOBODY,
                                                       (fc_link_range){.bandwidth_Bps = INFINITY});
    plan->profiles = (fc_connection_profiles){free, free};
    fc_primitive call = {id, plan->nodes, plan->call.ranks, platform->library.kind == FC_NCCL};
    if (call.ranks > 1)
        plan->launch_s = fc_primitives_time_s(diagnostics, &platform->primitives, call, plan->bytes,
                                              &plan->is_extrapolated);
    return true;
}

const fc_algorithm *fc_plan_read_algorithm(fc_diagnostics *diagnostics, fc_plan *plan,
                                           fc_collective_id collective, const fc_value *name,
                                           bool under_nccl)
{
    if (!fc_is_lua_file(name))
        return fc_algorithm_read(diagnostics, collective, name, under_nccl);
    fc_algorithm *algorithm = fc_written_load(diagnostics, name, &fc_collectives[collective]);
    if (algorithm)
        g_ptr_array_add(plan->written, algorithm);
    return algorithm;
}

static void choose(fc_diagnostics *diagnostics, const fc_call_request *request,
                   fc_collective_id collective, fc_plan *plan)
{
    bool under_nccl = plan->platform->library.kind == FC_NCCL;
    const fc_value *name = request->algorithm;
    const fc_algorithm *named =
        name && !fc_name_equal(name->text, "auto")
            ? fc_plan_read_algorithm(diagnostics, plan, collective, name, under_nccl)
            : NULL;
    if (!fc_is_ok(diagnostics))
        return;
    bool wants_nccl = named ? named->nccl != NULL : under_nccl;
    if (!wants_nccl || !fc_plan_choose_nccl(diagnostics, request, collective, named, plan))
        fc_plan_choose_mpi(diagnostics, request, collective, named, plan);
    if (fc_is_ok(diagnostics))
        check_precondition(diagnostics, request, plan);
    if (fc_is_ok(diagnostics) && !plan->protocol && plan->platform->library.lacks_mpi_settings)
        fc_warn(diagnostics, FC_NOWHERE,
                "MPI runs this %s with NCCL's settings, though the platform's 'libraries' "
                "sets the two apart; give --library mpi to use MPI's",
                fc_collectives[collective].name);
    if (fc_is_ok(diagnostics) && plan->written->len)
        fc_plan_prove_written(diagnostics, plan);
    if (fc_is_ok(diagnostics) && !plan->protocol)
        price_work(collective, plan);
}

fc_plan *fc_plan_new(fc_diagnostics *diagnostics, const fc_call_request *request,
                     const fc_platform *platform, const fc_location *locations, int *members,
                     int ranks, uint64_t seed)
{
    g_autoptr(fc_plan) plan = g_new(fc_plan, 1);
    *plan = (fc_plan){.call = {.method = &plan->method, .ranks = ranks},
                      .platform = platform,
                      .locations = locations,
                      .members = members,
                      .nodes = ranks,
                      .ranks_per_node = 1,
                      .fallbacks = g_string_new(NULL),
                      .written = g_ptr_array_new_with_free_func(fc_written_free)};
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
    if (platform->node.ranks > 1) {
        plan->nodes = fc_plan_layout(plan)->nodes;
        plan->ranks_per_node = plan->layout->most;
    }
    fc_plan_read_data(diagnostics, request, collective, seed, plan);
    fc_collective_id id = fc_collective_id_of(collective);
    if (fc_is_ok(diagnostics) &&
        !(platform->primitives.are_used && price_from_curves(diagnostics, request, id, plan)))
        choose(diagnostics, request, id, plan);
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

static void free_parts(fc_method *method)
{
    for (int i = 0; i < FC_MOST_PHASES && method->parts[i]; i++) {
        free_parts(method->parts[i]);
        g_free(method->parts[i]);
    }
}

void fc_plan_free(void *memory)
{
    fc_plan *plan = memory;
    if (!plan)
        return;
    free_parts(&plan->method);
    g_clear_pointer(&plan->layout, fc_layout_free);
    g_string_free(plan->fallbacks, TRUE);

    g_ptr_array_unref(plan->written);
    g_free(plan->members);
    g_free(plan->starts);
    g_free(plan);
}

int fc_plan_network_switches(const fc_plan *plan)
{
    for (int i = 0; i < FC_MOST_PHASES && plan->method.parts[i]; i++)
        if (plan->method.parts[i]->algorithm->in_network)
            return plan->layout->width;
    return plan->method.algorithm->in_network;
}

int fc_plan_switches(const fc_plan *plan)
{
    return fc_plan_network_switches(plan) + (plan->method.algorithm->in_nvswitch ? plan->nodes : 0);
}

int fc_plan_switch_node(const fc_plan *plan, int index)
{
    int in_network = fc_plan_network_switches(plan);
    return index < in_network ? -1 : plan->layout->platform_node[index - in_network];
}

/* Phases among single ranks do nothing, and are left out. */
static json_t *name_parts(const fc_plan *plan)
{
    static const char *const levels[] = {[FC_AMONG_ALL] = "",
                                         [FC_IN_TEAM] = " in the node",
                                         [FC_IN_NODE] = " in the node",
                                         [FC_IN_ROOT_NODE] = " in the root's node",
                                         [FC_ON_RAIL] = " between nodes"};
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < FC_MOST_PHASES && plan->method.parts[i]; i++) {
        const fc_algorithm *part = plan->method.parts[i]->algorithm;
        fc_level level = plan->method.algorithm->phases[i].level;
        if (fc_level_size(plan->layout, level, plan->call.ranks) > 1)
            g_string_append_printf(text, "%s%s %s%s", text->len ? ", " : "", part->name,
                                   fc_collectives[part->collective].name, levels[level]);
    }
    return text->len ? json_string(text->str) : NULL;
}

static json_t *optional_count(bool wanted, uint64_t count)
{
    return wanted ? json_integer((json_int_t)count) : NULL;
}

/* LogGP's o at this size. Above the eager limit a call also waits, which is no overhead. */
static void describe_overheads(const fc_plan *plan, json_t *result)
{
    const fc_platform *platform = plan->platform;
    const fc_link *link =
        plan->nodes == 1 && platform->node.internal ? platform->node.internal : platform->link;
    const fc_link_range *costs = fc_link_range_of(link, plan->bytes);
    double copy_s = (double)plan->bytes * costs->overhead_s_per_byte;
    if (fc_link_is_eager(link, plan->bytes))
        json_object_update_new(
            result, json_pack("{sfsf}", "send_overhead_s", costs->send_overhead_s + copy_s,
                              "receive_overhead_s", costs->receive_overhead_s + copy_s));
}

void fc_plan_describe(const fc_plan *plan, json_t *result)
{
    const fc_method *method = &plan->method;
    const fc_algorithm *algorithm = method->algorithm;
    bool has_window =
        algorithm->uses & FC_USES_WINDOW && method->window && method->window != FC_ALL_AT_ONCE;
    json_object_update_new(
        result,
        json_pack("{sssssososo*ss*so*so*so*so*so*so*}", "collective",
                  fc_collectives[algorithm->collective].name, "algorithm", algorithm->name, "bytes",
                  optional_count(true, plan->bytes), "total_bytes",
                  optional_count(true, fc_everything(&plan->call).bytes), "library",
                  plan->library ? fc_json_text(plan->library) : NULL, "protocol", plan->protocol,
                  "channels",
                  optional_count(algorithm->nccl && algorithm->by_node, method->channels),
                  "segment_bytes", optional_count(method->segment_bytes, method->segment_bytes),
                  "radix", optional_count(algorithm->uses & FC_USES_RADIX, method->radix), "window",
                  optional_count(has_window, method->window), "parts", name_parts(plan), "fallback",
                  plan->fallbacks->len ? json_string(plan->fallbacks->str) : NULL));
    if (plan->is_extrapolated)
        json_object_set_new(result, "extrapolated", json_true());
    if (algorithm->collective == FC_PINGPONG)
        describe_overheads(plan, result);
}
