/* Runs a study along with its variations, each with one bandwidth doubled or one latency halved. */
#include "sim/analysis/explain/explain.h"

#include "base/names.h"
#include "models/platform/adjust.h"
#include "sim/analysis/explain/pinned_choice.h"

/* A "what if": the study's point `original` with one change to its platform. */
typedef struct {
    guint original;
    char *change; /* NULL for the one without corrections, which is no advice */
    const char *key;
} variation;

bool fc_point_can_be_explained(fc_diagnostics *diagnostics, const fc_point *point)
{
    g_auto(fc_diagnostics) quiet = {0};
    diagnostics = diagnostics ? diagnostics : &quiet;
    fc_run_options options = fc_run_options_read(diagnostics, point->scenario);
    if (options.link_model->uses_primitives)
        fc_fail(diagnostics, fc_value_get(point->scenario, "link_model")->at,
                "measured primitives have no causes to explain; use the link model flow");
    if (options.timing.pacing != FC_COMMON_START)
        fc_fail(diagnostics, fc_value_get(point->scenario, "method")->at,
                "the method %s takes a mean over ranks or calls, which has no critical path; "
                "give --method completion",
                options.timing.name);
    return fc_is_ok(diagnostics);
}

static void add_variation(fc_study *study, GArray *variations, variation one, fc_value *platform)
{
    fc_point varied = fc_point_vary(fc_study_point(study, one.original), platform, NULL);
    g_array_append_val(study, varied);
    g_array_append_val(variations, one);
}

/* Adds a variation without the faulty links and switches. Slow ranks stay, since the breakdown
 * already shows what they cost. */
static void add_repair(fc_study *study, GArray *variations, guint index)
{
    g_autoptr(fc_value) repaired = fc_value_ref(fc_study_point(study, index)->platform);
    const fc_value *faults = fc_value_get(repaired, "faults");
    g_autoptr(fc_value) kept = fc_value_new(FC_LIST, FC_NOWHERE);
    for (guint i = 0; i < fc_value_count(faults); i++)
        if (fc_value_get(fc_value_item(faults, i), "rank"))
            fc_value_append(kept, NULL, fc_value_ref(fc_value_item(faults, i)));
    if (fc_value_count(kept) == fc_value_count(faults))
        return;
    fc_value_set(&repaired, "faults", kept);
    add_variation(study, variations,
                  (variation){index, g_strdup("repairing the faulty links and switches"), "faults"},
                  repaired);
}

/* Adds a variation without corrections, to show how much of the time they are. */
static void add_uncorrected(fc_study *study, GArray *variations, guint index)
{
    g_autoptr(fc_value) plain = fc_value_ref(fc_study_point(study, index)->platform);
    if (fc_value_count(fc_value_get(plain, "corrections")) == 0)
        return;
    fc_value_set(&plain, "corrections", NULL);
    add_variation(study, variations, (variation){index, NULL, "corrections"}, plain);
}

static void add_variations(fc_study *study, GArray *variations, guint index, fc_platform *platform)
{
    g_auto(fc_diagnostics) quiet = {0};
    for (const fc_adjustment *row = fc_adjustments; row->key; row++) {
        /* Scaling by 1 only asks whether the platform has such a part. */
        if (!row->scale(platform, 1))
            continue;
        g_autoptr(fc_value) varied = fc_value_ref(fc_study_point(study, index)->platform);
        g_autofree char *path = g_strconcat("adjust.", row->key, NULL);
        double factor =
            fc_read_quantity(&quiet, fc_value_get(varied, "adjust"), row->key, fc_parse_number, 1);
        fc_value_set_text(&varied, path,
                          fc_format_exact(row->is_rate ? factor * 2 : factor / 2).text, FC_NOWHERE);
        char *change = g_strconcat(row->is_rate ? "doubling " : "halving ", row->subject, NULL);
        add_variation(study, variations, (variation){index, change, row->key}, varied);
    }
    add_repair(study, variations, index);
    add_uncorrected(study, variations, index);
}

/* Adds a variation to the result's "what_if", which stays sorted by time. Returns the new entry. */
static json_t *record_gain(json_t *result, const variation *one, const json_t *varied)
{
    double own_s = fc_json_get_number(result, "time_s"),
           time_s = fc_json_get_number(varied, "time_s");
    json_t *gains = json_object_get(result, "what_if");
    size_t place = 0;
    while (place < json_array_size(gains) &&
           fc_json_get_number(json_array_get(gains, place), "time_s") <= time_s)
        place++;
    json_array_insert_new(gains, place,
                          json_pack("{sssssfsf}", "change", one->change, "key", one->key, "time_s",
                                    time_s, "gain", own_s > 0 ? 1 - time_s / own_s : 0));
    return json_array_get(gains, place);
}

/* Whether to try a variation again with the choice pinned. Only these rates enter a library's
 * choice. For a lone collective, a changed choice shows without a simulation, so it is always
 * looked for. For other workloads it is looked for only if the faster link loses. */
static bool may_change_choice(const variation *one, const json_t *result, const json_t *varied)
{
    return fc_name_index(one->key, "network_bandwidth internal_bandwidth pcie_bandwidth") >= 0 &&
           (json_object_get(result, "protocol") ||
            fc_is_longer(fc_json_get_number(varied, "time_s"),
                         fc_json_get_number(result, "time_s")));
}

/* The points of the variations follow the `count` original ones in the study. */
static void record_variations(fc_diagnostics *diagnostics, const fc_study *study, guint count,
                              const GArray *variations, const fc_sweep_options *options)
{
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(fc_link_pair));
    for (guint i = 0; i < variations->len; i++) {
        const variation *one = &g_array_index(variations, variation, i);
        fc_link_pair pair = {fc_study_point(study, one->original), fc_study_point(study, count + i),
                             NULL};
        json_t *result = pair.reference->result;
        bool is_finished =
            fc_point_is_finished(pair.reference) && fc_point_is_finished(pair.faster);
        if (is_finished && !one->change)
            json_object_set(result, "uncorrected_time_s",
                            json_object_get(pair.faster->result, "time_s"));
        else if (is_finished)
            pair.findings = record_gain(result, one, pair.faster->result);
        else
            json_object_set_new(
                result, "what_if_unfinished",
                fc_json_count(fc_json_get_number(result, "what_if_unfinished") + 1));
        if (pair.findings && may_change_choice(one, result, pair.faster->result))
            g_array_append_val(pairs, pair);
        g_free(one->change);
    }
    fc_link_pairs_try_pinned(diagnostics, pairs, options);
    for (guint i = 0; i < pairs->len; i++) {
        const fc_link_pair *pair = &g_array_index(pairs, fc_link_pair, i);
        double pinned_s = fc_json_get_number(pair->findings, "held_time_s");
        if (pinned_s > 0)
            json_object_set_new(
                pair->findings, "held_gain",
                json_real(1 - pinned_s / fc_json_get_number(pair->reference->result, "time_s")));
    }
}

typedef struct {
    const fc_value *tree;
    fc_platform *platform;
} platform_cache;

/* Points that follow one another mostly share their platform. */
static fc_platform *platform_of(platform_cache *last, const fc_point *point)
{
    g_auto(fc_diagnostics) quiet = {0};
    if (last->tree != point->platform) {
        fc_platform_free(last->platform);
        *last = (platform_cache){point->platform, fc_platform_read(&quiet, point->platform)};
    }
    return last->platform;
}

void fc_explain(fc_diagnostics *diagnostics, fc_study *study, const fc_sweep_options *options,
                double budget)
{
    g_autoptr(GArray) variations = g_array_new(FALSE, FALSE, sizeof(variation));
    guint count = study->len;
    platform_cache last = {0};
    for (guint i = 0; i < count && fc_point_can_be_explained(diagnostics, fc_study_point(study, i));
         i++) {
        fc_study_point(study, i)->watches |= FC_WATCH_CAUSES;
        add_variations(study, variations, i, platform_of(&last, fc_study_point(study, i)));
        json_object_set_new(fc_study_point(study, i)->result, "what_if", json_array());
    }
    if (fc_is_ok(diagnostics))
        fc_sweep_run(diagnostics, study, options);
    record_variations(diagnostics, study, count, variations, options);
    g_array_set_size(study, count);
    for (guint i = 0; i < count && options->shards == 0; i++) {
        const fc_point *point = fc_study_point(study, i);
        if (!fc_point_is_finished(point))
            continue;
        fc_explain_bound(point, platform_of(&last, point));
        fc_explain_summary(point, platform_of(&last, point));
        if (budget > 0 && fc_is_ok(diagnostics))
            fc_explain_budget(diagnostics, point, options, budget);
    }
    fc_platform_free(last.platform);
}
