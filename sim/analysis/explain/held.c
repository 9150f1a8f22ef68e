/* Simulates a point on faster links again, with the library's choice on the slower links held. */
#include "sim/analysis/explain/held.h"

#include "base/limits.h"
#include "models/library/plan.h"

/* The algorithm and protocol are held first. NCCL also divides its channels by the links' rates, so
 * those are held too if the faster link still loses. */
typedef enum { HOLD_ALGORITHM, HOLD_CHANNELS, HOLD_COUNT } hold;

/* A point to simulate, and the words for what it holds. */
typedef struct {
    const fc_link_pair *pair;
    json_t *words;
} attempt;

static bool is_one_collective(const fc_point *point)
{
    return strcmp(point->kind->name, "collective") == 0;
}

/* What the library picks for a scenario on the point's platform, or NULL if it cannot run there. */
static json_t *describe(const fc_point *point, const fc_platform *platform,
                        const fc_value *scenario)
{
    g_auto(fc_diagnostics) quiet = {0};
    int ranks = fc_read_int(&quiet, scenario, "ranks", 1, FC_MAX_RANKS, 1);
    g_autoptr(fc_placement) placement =
        fc_placement_read(&quiet, scenario, platform, ranks, point->seed);
    g_autoptr(json_t) described = json_object();
    fc_environment environment = {
        .platform = platform, .placement = placement, .seed = point->seed};
    if (placement)
        point->kind->describe(&quiet, fc_value_get(scenario, "workload"), &environment, described);
    return fc_is_ok(&quiet) ? g_steal_pointer(&described) : NULL;
}

/* "nccl-ring with LL128 on 16 channels" */
static json_t *name_choice(const json_t *described, hold what)
{
    g_autoptr(GString) text = g_string_new(fc_json_get_text(described, "algorithm"));
    double channels = fc_json_get_number(described, "channels");
    if (json_object_get(described, "protocol"))
        g_string_append_printf(text, " with %s", fc_json_get_text(described, "protocol"));
    if (what == HOLD_CHANNELS && channels > 0)
        g_string_append_printf(text, " on %.0f channel%s", channels, channels == 1 ? "" : "s");
    return fc_json_text(text->str);
}

/* Tells NCCL to choose as it would on the slower links. Returns false when that changes nothing:
 * the rules of an MPI library do not look at the links. */
static bool hold_links(const fc_link_pair *pair, hold what, fc_value **platform)
{
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_platform) slower = fc_platform_read(&quiet, pair->reference->platform);
    g_autoptr(fc_platform) faster = fc_platform_read(&quiet, *platform);
    if (!slower || !faster || slower->library.kind != FC_NCCL || faster->library.kind != FC_NCCL)
        return false;
    fc_nccl_links links = fc_nccl_links_of(slower), own = fc_nccl_links_of(faster);
    fc_label nic = fc_format_exact(links.nic_Bps), internal = fc_format_exact(links.internal_Bps);
    const char *const fields[][2] = {
        {"nic_Bps", nic.text},
        {"internal_Bps", internal.text},
        {"has_nvlink", links.has_nvlink ? "true" : "false"},
        {"includes_channels", what == HOLD_CHANNELS ? "true" : "false"}};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        g_autofree char *path = g_strconcat("nccl." FC_NCCL_HOLD_KEY ".", fields[i][0], NULL);
        fc_value_set_text(platform, path, fields[i][1], FC_NOWHERE);
    }
    return links.nic_Bps != own.nic_Bps || links.internal_Bps != own.internal_Bps;
}

/* The choice for one collective is held as a user would hold it, by naming it in the workload.
 * Returns the words for the two choices, or NULL when there is nothing to hold. */
static json_t *hold_collective(const fc_link_pair *pair, hold what, fc_value **scenario)
{
    g_auto(fc_diagnostics) quiet = {0};
    const json_t *earlier = pair->reference->result;
    const char *protocol = fc_json_get_text(earlier, "protocol");
    g_autoptr(fc_platform) platform = fc_platform_read(&quiet, pair->faster->platform);
    g_autoptr(json_t) picked = platform ? describe(pair->faster, platform, *scenario) : NULL;
    if (!picked || !json_object_get(picked, "protocol") != !protocol)
        return NULL;
    g_autoptr(json_t) held_choice = name_choice(earlier, what);
    g_autoptr(json_t) new_choice = name_choice(picked, what);
    if (json_equal(held_choice, new_choice))
        return NULL;
    fc_value_set_text(scenario, "workload.algorithm", fc_json_get_text(earlier, "algorithm"),
                      FC_NOWHERE);
    if (protocol)
        fc_value_set_text(scenario, "workload.protocol", protocol, FC_NOWHERE);
    g_autoptr(json_t) runnable = describe(pair->faster, platform, *scenario);
    return runnable ? json_pack("{sOsO}", "held_choice", held_choice, "new_choice", new_choice)
                    : NULL;
}

/* Other workloads make many calls, whose choices a result does not list. */
static json_t *name_choices_of_calls(hold what)
{
    return json_pack("{ssss}", "held_choice", "the earlier choices", "new_choice",
                     what == HOLD_CHANNELS ? "other algorithms, protocols or channels"
                                           : "other algorithms or protocols");
}

static double best_time_s(const fc_link_pair *pair)
{
    return json_object_get(pair->findings, "held_time_s")
               ? fc_json_get_number(pair->findings, "held_time_s")
               : fc_json_get_number(pair->faster->result, "time_s");
}

static void add_attempt(fc_study *study, GArray *attempts, const fc_link_pair *pair, hold what)
{
    g_autoptr(fc_value) platform = fc_value_ref(pair->faster->platform);
    g_autoptr(fc_value) scenario = fc_value_ref(pair->faster->scenario);
    bool is_named = is_one_collective(pair->faster);
    if ((!is_named || what == HOLD_CHANNELS) && !hold_links(pair, what, &platform))
        return;
    attempt one = {pair,
                   is_named ? hold_collective(pair, what, &scenario) : name_choices_of_calls(what)};
    if (!one.words)
        return;
    fc_point held = fc_point_vary(pair->faster, platform, scenario);
    g_array_append_val(study, held);
    g_array_append_val(attempts, one);
}

static void try_holding(fc_diagnostics *diagnostics, const GArray *pairs, hold what,
                        const fc_sweep_options *options)
{
    g_autoptr(fc_study) study = fc_study_new();
    g_autoptr(GArray) attempts = g_array_new(FALSE, FALSE, sizeof(attempt));
    for (guint i = 0; i < pairs->len && fc_sweep_goes_on(options); i++) {
        const fc_link_pair *pair = &g_array_index(pairs, fc_link_pair, i);
        if (what == HOLD_ALGORITHM ||
            fc_is_longer(best_time_s(pair), fc_json_get_number(pair->reference->result, "time_s")))
            add_attempt(study, attempts, pair, what);
    }
    /* The user wrote none of these scenarios, so their warnings would only confuse. */
    g_auto(fc_diagnostics) quiet = {0};
    fc_sweep_run(&quiet, study, options);
    fc_diagnostics_take_error(diagnostics, &quiet);
    for (guint i = 0; i < attempts->len; i++) {
        const attempt *one = &g_array_index(attempts, attempt, i);
        json_t *time = json_object_get(fc_study_point(study, i)->result, "time_s");
        if (time && fc_is_longer(best_time_s(one->pair), json_number_value(time))) {
            json_object_set(one->pair->findings, "held_time_s", time);
            json_object_update(one->pair->findings, one->words);
        }
        json_decref(one->words);
    }
}

void fc_link_pairs_hold(fc_diagnostics *diagnostics, const GArray *pairs,
                        const fc_sweep_options *options)
{
    /* A share of a study has only some of the times, so the run that gathers them does this. */
    for (hold what = 0; what < HOLD_COUNT && options->shards == 0 && fc_is_ok(diagnostics); what++)
        try_holding(diagnostics, pairs, what, options);
}
