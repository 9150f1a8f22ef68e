/* Finds the platform's profiles that match a training job. */
#include "models/workload/training/profiles.h"

#include "base/names.h"
#include "models/workload/training/exchange.h"

static const fc_key step_cost_rows[] = {
    {"step_time", FC_KEY_TIME, FC_FIELD(fc_training, step_time_s),
     .default_text = "[estimated from the device](training.md#computation)",
     .meaning = "The measured step of one rank alone, for this model and batch. For a "
                "transformer, it is what one rank would take for `batch` with the whole model. A "
                "sweep that changes the work under one such time draws a warning"},
    {"step_overhead", FC_KEY_TIME, "0", FC_FIELD(fc_training, overhead_s),
     .meaning = "A time that is added to each step of a job with more than one rank"},
    {"step_spread", FC_KEY_FRACTION, "0", FC_FIELD(fc_training, spread),
     .meaning = "The standard deviation of a rank's step, as a share of that step. Delays are "
                "taken to be exponential, so N synchronous ranks wait 1/2 + ... + 1/N deviations "
                "for the slowest"},
    {"spark", FC_KEY_MAPPING, FC_FIELD(fc_training, spark), .table = &fc_spark_keys,
     .default_text =
         "none; for `bigdl` on a preset's link, [measured ones](dlobd.md#the-stacks-own-costs)",
     .meaning = "Runs the job under Spark, whose driver has these costs"},
    {FC_INCLUDE(fc_device_cost_keys)},
    {0}};
const fc_key_table fc_step_cost_keys = {"step_costs", "a step's costs", step_cost_rows,
                                        .summary = "The costs of a training step."};

static const fc_key condition_rows[] = {
    {"framework", FC_KEY_TEXT, .meaning = "The job's `framework`"},
    {"model_kind", FC_KEY_TEXT, .choices = "layers transformer",
     .meaning = "`layers` for a model that lists its layers, or `transformer` for one that is "
                "given by its shape"},
    {"model", FC_KEY_TEXT, .meaning = "The model's name"},
    {"sequence", FC_KEY_INT, .least = 1, .meaning = "The tokens of a sample"},
    {"batch", FC_KEY_INT, .least = 1, .meaning = "The samples of each replica in a step"},
    {"precision", FC_KEY_TEXT, .choices = "fp32 fp16 fp8",
     .meaning = "`fp32`, `fp16` for 16 bits, or `fp8`"},
    {"exchange", FC_KEY_TEXT,
     .meaning = "The exchange's name. `ddp` counts as `allreduce`, and `mmlspark` as `cntk`"},
    {"overlap", FC_KEY_BOOL, .meaning = "The job's `overlap`"},
    {0}};
static const fc_key_table condition_keys = {
    "profile_condition", "a profile's condition", condition_rows,
    .summary = "Each key that is given must equal the same key of the job's result."};

static const fc_key setting_rows[] = {
    {FC_INCLUDE(fc_step_cost_keys)},
    {"device", FC_KEY_MAPPING, .table = &fc_device_keys, .default_text = "the platform's",
     .meaning = "The device on which `step_time` was measured. On another device, the step time "
                "changes in proportion to the two devices' [estimated "
                "steps](training.md#computation). If a scenario or `--set` changes `nodes.device`, "
                "this stays the device of the platform's file"},
    {FC_INCLUDE(fc_stack_keys)},
    {0}};
static const fc_key_table setting_keys = {"profile_settings", "a profile's settings", setting_rows,
                                          .summary = "The keys that a profile may give a job."};

static const fc_key profile_rows[] = {
    {"when", FC_KEY_MAPPING, .table = &condition_keys, .default_text = "every job",
     .meaning = "Which jobs the profile is for"},
    {"set", FC_KEY_MAPPING, .table = &setting_keys, .meaning = "The keys that it gives them"},
    {0}};
const fc_key_table fc_training_profile_keys = {
    "profile", "a training profile", profile_rows,
    .summary = "Costs that hold for some training jobs on this machine, as "
               "[calibration](calibration.md#training) finds them. A later profile overrides an "
               "earlier one, and the workload's own keys override all."};

fc_value *fc_profile_condition(const json_t *described, const char *keys)
{
    fc_value *condition = fc_value_new(FC_MAP, FC_NOWHERE);
    g_auto(GStrv) names = g_strsplit(keys, " ", -1);
    for (char **key = names; *key; key++) {
        const json_t *value = json_object_get(described, *key);
        g_autofree char *plain = value ? json_dumps(value, JSON_ENCODE_ANY) : NULL;
        if (value)
            fc_value_set_text(&condition, *key,
                              json_is_string(value) ? json_string_value(value) : plain, FC_NOWHERE);
    }
    return condition;
}

/* A condition may use another name for the exchange, such as `ddp` for `allreduce`. */
static bool matches_exchange(fc_diagnostics *diagnostics, const fc_value *condition,
                             const char *exchange)
{
    if (fc_name_equal(fc_read_text(diagnostics, condition, "exchange", exchange), exchange))
        return true;
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_value) named = fc_exchange_apply(&quiet, condition);
    return fc_name_equal(fc_read_text(&quiet, named, "same_as", ""), exchange);
}

static bool matches(fc_diagnostics *diagnostics, const fc_value *condition, const fc_value *job)
{
    bool all = fc_keys_check(diagnostics, condition, &condition_keys);
    for (guint i = 0; all && i < fc_value_count(condition); i++) {
        const char *key = fc_value_key(condition, i)->text;
        all = fc_name_equal(key, "exchange") ||
              fc_name_equal(fc_read_text(diagnostics, condition, key, ""),
                            fc_read_text(diagnostics, job, key, ""));
    }
    return all &&
           matches_exchange(diagnostics, condition, fc_read_text(diagnostics, job, "exchange", ""));
}

fc_value *fc_profiles_select(fc_diagnostics *diagnostics, const fc_value *profiles,
                             const json_t *described)
{
    g_autofree char *tested_keys = fc_keys_names(&condition_keys);
    g_autoptr(fc_value) job = fc_profile_condition(described, tested_keys);
    fc_value *merged = NULL;
    for (guint i = 0; i < fc_value_count(profiles) && fc_is_ok(diagnostics); i++) {
        const fc_value *profile = fc_value_item(profiles, i), *set = fc_value_get(profile, "set");
        if (!fc_keys_check(diagnostics, profile, &fc_training_profile_keys) ||
            !fc_keys_check(diagnostics, set, &setting_keys) ||
            !matches(diagnostics, fc_value_get(profile, "when"), job))
            continue;
        g_autoptr(fc_value) earlier = merged;
        merged = fc_value_merge(earlier, set);
    }
    return merged;
}
