/* Simulates a point again, with the library's choice pinned to the one made on slower links. */
#include "sim/analysis/explain/pinned_choice.h"

#include "base/limits.h"

/* The algorithm and protocol are pinned first. The number of channels depends on the links too, so
 * it is pinned as well if the faster link still loses. */
typedef enum { PIN_ALGORITHM, PIN_CHANNELS, PIN_LEVELS } pin_level;

/* One simulation with a pinned choice. `words` has the two choices for the findings. */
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
static json_t *name_choice(const json_t *described, pin_level level)
{
    g_autoptr(GString) text = g_string_new(fc_json_get_text(described, "algorithm"));
    double channels = fc_json_get_number(described, "channels");
    if (json_object_get(described, "protocol"))
        g_string_append_printf(text, " with %s", fc_json_get_text(described, "protocol"));
    if (level == PIN_CHANNELS && channels > 0)
        g_string_append_printf(text, " on %.0f channel%s", channels, channels == 1 ? "" : "s");
    return fc_json_text(text->str);
}

/* Makes the library choose as on the slower links. Returns false if that changes nothing. */
static bool pin_by_links(const fc_link_pair *pair, pin_level level, fc_value **platform)
{
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_platform) slower = fc_platform_read(&quiet, pair->reference->platform);
    g_autoptr(fc_platform) faster = fc_platform_read(&quiet, *platform);
    if (!slower || !faster || !fc_library_chooses_by_links(&slower->library) ||
        !fc_library_chooses_by_links(&faster->library))
        return false;
    fc_link_rates links = fc_link_rates_of(slower), own = fc_link_rates_of(faster);
    fc_library_pin_choice(platform, (fc_pinned_choice){links, level == PIN_CHANNELS});
    return links.nic_Bps != own.nic_Bps || links.internal_Bps != own.internal_Bps;
}

/* Pins the choice for a lone collective as a user would, by naming it in the workload. Returns the
 * two choices in words, or NULL if they are the same or the earlier one cannot run here. */
static json_t *pin_by_name(const fc_link_pair *pair, pin_level level, fc_value **scenario)
{
    g_auto(fc_diagnostics) quiet = {0};
    const json_t *earlier = pair->reference->result;
    const char *protocol = fc_json_get_text(earlier, "protocol");
    g_autoptr(fc_platform) platform = fc_platform_read(&quiet, pair->faster->platform);
    g_autoptr(json_t) picked = platform ? describe(pair->faster, platform, *scenario) : NULL;
    if (!picked || !json_object_get(picked, "protocol") != !protocol)
        return NULL;
    g_autoptr(json_t) pinned_choice = name_choice(earlier, level);
    g_autoptr(json_t) new_choice = name_choice(picked, level);
    if (json_equal(pinned_choice, new_choice))
        return NULL;
    fc_value_set_text(scenario, "workload.algorithm", fc_json_get_text(earlier, "algorithm"),
                      FC_NOWHERE);
    if (protocol)
        fc_value_set_text(scenario, "workload.protocol", protocol, FC_NOWHERE);
    g_autoptr(json_t) runnable = describe(pair->faster, platform, *scenario);
    return runnable ? json_pack("{sOsO}", "held_choice", pinned_choice, "new_choice", new_choice)
                    : NULL;
}

/* Other workloads make many calls, whose choices a result does not list. */
static json_t *name_choices_of_calls(pin_level level)
{
    return json_pack("{ssss}", "held_choice", "the earlier choices", "new_choice",
                     level == PIN_CHANNELS ? "other algorithms, protocols or channels"
                                           : "other algorithms or protocols");
}

static double best_time_s(const fc_link_pair *pair)
{
    return json_object_get(pair->findings, "held_time_s")
               ? fc_json_get_number(pair->findings, "held_time_s")
               : fc_json_get_number(pair->faster->result, "time_s");
}

static void add_attempt(fc_study *study, GArray *attempts, const fc_link_pair *pair,
                        pin_level level)
{
    g_autoptr(fc_value) platform = fc_value_ref(pair->faster->platform);
    g_autoptr(fc_value) scenario = fc_value_ref(pair->faster->scenario);
    bool is_named = is_one_collective(pair->faster);
    if ((!is_named || level == PIN_CHANNELS) && !pin_by_links(pair, level, &platform))
        return;
    attempt one = {pair,
                   is_named ? pin_by_name(pair, level, &scenario) : name_choices_of_calls(level)};
    if (!one.words)
        return;
    fc_point pinned = fc_point_vary(pair->faster, platform, scenario);
    g_array_append_val(study, pinned);
    g_array_append_val(attempts, one);
}

static void try_level(fc_diagnostics *diagnostics, const GArray *pairs, pin_level level,
                      const fc_sweep_options *options)
{
    g_autoptr(fc_study) study = fc_study_new();
    g_autoptr(GArray) attempts = g_array_new(FALSE, FALSE, sizeof(attempt));
    for (guint i = 0; i < pairs->len && fc_sweep_goes_on(options); i++) {
        const fc_link_pair *pair = &g_array_index(pairs, fc_link_pair, i);
        if (level == PIN_ALGORITHM ||
            fc_is_longer(best_time_s(pair), fc_json_get_number(pair->reference->result, "time_s")))
            add_attempt(study, attempts, pair, level);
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

void fc_link_pairs_try_pinned(fc_diagnostics *diagnostics, const GArray *pairs,
                              const fc_sweep_options *options)
{
    /* A shard of a study has only some of the times, so this waits for the run that merges the
     * shards. */
    for (pin_level level = 0; level < PIN_LEVELS && options->shards == 0 && fc_is_ok(diagnostics);
         level++)
        try_level(diagnostics, pairs, level, options);
}
