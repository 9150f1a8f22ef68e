/* Reads the target of a decision, and checks the candidates before any is simulated. */
#include "sim/analysis/plan/plan.h"
#include "sim/study/scenario_keys.h"

static fc_target read_target(fc_diagnostics *diagnostics, const fc_value *map, const json_t *first)
{
    const char *workload = fc_json_get_text(first, "workload");
    bool trains = strcmp(workload, "training") == 0 && !json_object_get(first, "jobs");
    const struct {
        const char *name;
        fc_parser *parse;
        bool applies;
        fc_target target;
    } kinds[] = {
        {"throughput",
         fc_parse_number,
         trains || strcmp(workload, "md") == 0,
         {trains ? "samples_per_s" : "steps_per_s", .unit = trains ? "samples/s" : "steps/s"}},
        {"time", fc_parse_time, true, {.key = "time_s"}},
        {"tokens_per_s",
         fc_parse_number,
         trains && json_object_get(first, "layout"),
         {"tokens_per_s", .unit = "tokens/s"}},
        {"busbw",
         fc_parse_bandwidth,
         fc_json_get_number(first, "bytes") > 0,
         {.key = "busbw_Bps"}}};
    fc_target target = kinds[kinds[0].applies ? 0 : 1].target;
    if (fc_keys_check(diagnostics, map, &fc_target_keys) && map && fc_value_count(map) != 1)
        fc_fail(diagnostics, map->at, "give one target, as in 'target: {time: 5s}'");
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const fc_value *given = fc_value_get(map, kinds[i].name);
        if (!given)
            continue;
        target = kinds[i].target;
        if (!kinds[i].applies)
            fc_fail(diagnostics, given->at, "this workload has no %s; give a time", kinds[i].name);
        target.value = fc_read_quantity(diagnostics, given, NULL, kinds[i].parse, 0);
        if (target.value == 0)
            fc_fail(diagnostics, given->at, "a target is above 0");
    }
    return target;
}

static void check_job(fc_diagnostics *diagnostics, const json_t *result, const json_t *first)
{
    static const char *const keys[] = {"workload", "collective", "bytes", "model",
                                       "atoms",    "script",     "trace"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const json_t *own = json_object_get(result, keys[i]);
        if (own && !json_equal(own, json_object_get(first, keys[i])))
            fc_fail(diagnostics, FC_NOWHERE,
                    "a plan compares ways to do one job, and these differ in their %s; give one",
                    strcmp(keys[i], "bytes") ? keys[i] : "size");
    }
}

/* The line for the same item in another result's bill, or NULL. */
static const json_t *same_line(const json_t *line, const json_t *result)
{
    const json_t *bill = json_object_get(result, "bill");
    for (size_t i = 0; i < json_array_size(bill); i++)
        if (json_equal(json_object_get(line, "item"),
                       json_object_get(json_array_get(bill, i), "item")))
            return json_array_get(bill, i);
    return NULL;
}

static void check_prices(fc_diagnostics *diagnostics, const fc_point *point, const json_t *first)
{
    const json_t *result = point->result, *bill = json_object_get(result, "bill");
    g_autofree char *name = fc_point_name(point);
    if (!bill)
        fc_fail(
            diagnostics, FC_NOWHERE,
            "%s has no prices; give some, as in 'prices: {nic: 1500, switch: 32000, cable: 900}'",
            name);
    const char *currency = fc_json_get_text(result, "currency"),
               *first_currency = fc_json_get_text(first, "currency");
    if (currency && first_currency && g_ascii_strcasecmp(currency, first_currency) != 0)
        fc_fail(diagnostics, FC_NOWHERE, "the prices are in %s and in %s; keep to one",
                first_currency, currency);
    for (size_t i = 0; i < json_array_size(bill); i++) {
        const json_t *line = json_array_get(bill, i), *other = same_line(line, first);
        if (!json_object_get(line, "price") != !json_object_get(other, "price") && other)
            fc_warn(diagnostics, FC_NOWHERE,
                    "only some candidates have a price for %s, which are free in the others",
                    fc_json_get_text(line, "item"));
    }
    if (fc_json_get_number(result, "nodes") != fc_json_get_number(first, "nodes") &&
        json_equal(bill, json_object_get(first, "bill")))
        fc_warn(diagnostics, FC_NOWHERE,
                "a cost is that of the whole platform, whatever the job uses; vary "
                "nodes.count to buy fewer nodes");
}

fc_target fc_decision_prepare(fc_diagnostics *diagnostics, const fc_study *study,
                              const fc_value *target)
{
    const json_t *first = fc_study_point(study, 0)->result;
    bool ignores_cost = true;
    for (guint i = 0; i < study->len; i++) {
        const json_t *result = fc_study_point(study, i)->result;
        ignores_cost &= json_object_get(result, "found_layout") && !json_object_get(result, "bill");
    }
    for (guint i = 0; i < study->len && fc_is_ok(diagnostics); i++) {
        check_job(diagnostics, fc_study_point(study, i)->result, first);
        if (!ignores_cost)
            check_prices(diagnostics, fc_study_point(study, i), first);
    }
    fc_target read = read_target(diagnostics, target, first);
    read.ignores_cost = ignores_cost;
    return read;
}
