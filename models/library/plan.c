/* What can be asked of a plan: its layout, its terms for formulas, and its description. */
#include "models/library/planning.h"

#include <math.h>

#include "models/collective/lua/lua_algorithm.h"
#include "models/collective/patterns.h"
#include "models/collective/registry.h"

/* Treats each run of `together` nodes as one, which has the number of the run's first. If
 * `all_are_heads`, each rank counts as having a NIC. */
static void lay_out(fc_plan *plan, int together, bool all_are_heads)
{
    const fc_node *node = &plan->platform->node;
    int ranks = plan->call.ranks;
    g_autofree fc_attachment *attachments = g_new(fc_attachment, ranks);
    for (int rank = 0; rank < ranks; rank++) {
        fc_location location = fc_plan_location(plan, rank);
        int place = location.node % together;
        attachments[rank] = (fc_attachment){
            location.node - place,
            all_are_heads ? rank : place * node->nics + node->nic_of_slot[location.slot]};
    }
    g_clear_pointer(&plan->layout, fc_layout_free);
    plan->call.layout = plan->layout =
        fc_layout_new(attachments, ranks, plan->call.root, MAX(node->nics / node->ranks, 1));
}

const fc_layout *fc_plan_layout(fc_plan *plan)
{
    if (!plan->layout)
        lay_out(plan, 1, false);
    return plan->layout;
}

void fc_plan_lay_out_by_domains(fc_plan *plan)
{
    int domain_size = plan->platform->node.domain_size;
    bool needs_no_nic = plan->reach <= FC_SAME_DOMAIN;
    if (!plan->layout || domain_size > 1 || needs_no_nic)
        lay_out(plan, domain_size, needs_no_nic);
    plan->nodes = plan->layout->nodes;
    plan->ranks_per_node = plan->layout->most;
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
        trial.method = algorithm->defaults;
    g_auto(fc_diagnostics) diagnostics = {0};
    g_auto(fc_terms) terms = {.diagnostics = &diagnostics};
    fc_plan_define(&trial, &terms);
    return fc_formula(&terms, algorithm->needs, FC_NOWHERE) != 0;
}

const fc_algorithm *fc_plan_read_algorithm(fc_diagnostics *diagnostics, fc_plan *plan,
                                           fc_collective_id collective, const fc_value *name,
                                           bool under_nccl)
{
    if (!fc_is_lua_file(name))
        return fc_algorithm_read(diagnostics, collective, name, under_nccl);
    fc_algorithm *algorithm = fc_lua_algorithm_load(diagnostics, name, &fc_collectives[collective]);
    if (algorithm)
        g_ptr_array_add(plan->lua_algorithms, algorithm);
    return algorithm;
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
    g_ptr_array_unref(plan->lua_algorithms);
    g_free(plan->members);
    g_free(plan->starts);
    g_free(plan);
}

/* Bruck's all-to-all rotates its P blocks at the start and at the end. In each round it packs half
 * of them, and unpacks as many. All ranks do the same, so this can as well be charged at once. */
static double blocks_to_pack(const fc_plan *plan)
{
    int ranks = plan->call.ranks;
    return plan->method.algorithm->packs_blocks && ranks > 1 ? ranks * (2 + ceil(log2(ranks))) : 0;
}

double fc_plan_launch_with_s(const fc_plan *plan, uint64_t own_bytes, uint64_t total_bytes)
{
    const fc_work_rates *rates = &plan->platform->node.work;
    if (!plan->copies_own_data)
        return plan->launch_s;
    double copy_s = (double)own_bytes / (fc_work_speedup(rates, total_bytes) * rates->copy_Bps),
           blocks = blocks_to_pack(plan);
    fc_platform_note_use(plan->platform, blocks > 0 ? FC_USED_PACKING : 0);
    return blocks > 0 ? blocks * (rates->copy_overhead_s + copy_s) : copy_s;
}

double fc_plan_launch_of_s(const fc_plan *plan, int rank)
{
    if (!plan->starts)
        return plan->launch_s;
    size_t ranks = plan->call.ranks;
    bool is_personal = fc_collectives[plan->method.algorithm->collective].personal;
    const uint64_t *starts = plan->starts + (is_personal ? rank * ranks : 0),
                   element = plan->call.element_bytes;
    return fc_plan_launch_with_s(plan, (starts[rank + 1] - starts[rank]) * element,
                                 (starts[ranks] - starts[0]) * element);
}

int fc_plan_switch_node(const fc_plan *plan, int index)
{
    int in_network = fc_plan_network_switches(plan);
    return index < in_network ? -1 : plan->layout->platform_node[index - in_network];
}

/* "ring reduce-scatter in the node, ..." for a composed algorithm, or NULL. A phase whose groups
 * have one rank does nothing, and is left out. */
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

/* Adds LogGP's o for a ping-pong of this size. Above the eager limit a send also waits for its
 * receiver, so its time is no overhead and nothing is added. */
static void describe_overheads(const fc_plan *plan, json_t *result)
{
    const fc_platform *platform = plan->platform;
    const fc_link *link = plan->reach <= FC_SAME_DOMAIN && platform->node.internal
                              ? platform->node.internal
                              : platform->link;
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
                  "channels", optional_count(fc_algorithm_has_channels(algorithm), plan->channels),
                  "segment_bytes", optional_count(method->segment_bytes, method->segment_bytes),
                  "radix", optional_count(algorithm->uses & FC_USES_RADIX, method->radix), "window",
                  optional_count(has_window, method->window), "parts", name_parts(plan), "fallback",
                  plan->fallbacks->len ? json_string(plan->fallbacks->str) : NULL));
    if (plan->correction.factor != 1)
        json_object_set_new(result, "correction", json_real(plan->correction.factor));
    if (plan->correction.measured_nodes)
        json_object_set_new(result, "measured_nodes",
                            json_integer(plan->correction.measured_nodes));
    if (plan->is_inferred)
        json_object_set_new(result, "inferred", json_true());
    if (plan->is_extrapolated)
        json_object_set_new(result, "extrapolated", json_true());
    if (algorithm->collective == FC_PINGPONG)
        describe_overheads(plan, result);
}
