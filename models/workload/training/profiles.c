/* Finds the platform's settings for a training job. */
#include "models/workload/training/profiles.h"

#include "base/names.h"
#include "models/workload/training/job.h"

fc_value *fc_profile_condition(const json_t *described, const char *selectors)
{
    fc_value *condition = fc_value_new(FC_MAP, FC_NOWHERE);
    g_auto(GStrv) keys = g_strsplit(selectors, " ", -1);
    for (char **key = keys; *key; key++) {
        const json_t *value = json_object_get(described, *key);
        g_autofree char *plain = value ? json_dumps(value, JSON_ENCODE_ANY) : NULL;
        if (value)
            fc_value_set_text(&condition, *key,
                              json_is_string(value) ? json_string_value(value) : plain, FC_NOWHERE);
    }
    return condition;
}

static bool names_exchange(fc_diagnostics *diagnostics, const fc_value *condition,
                           const char *exchange)
{
    if (fc_name_equal(fc_read_text(diagnostics, condition, "exchange", exchange), exchange))
        return true;
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_value) named = fc_training_with_exchange(&quiet, condition);
    return fc_name_equal(fc_read_text(&quiet, named, "same_as", ""), exchange);
}

static bool holds(fc_diagnostics *diagnostics, const fc_value *condition, const fc_value *own)
{
    bool all = fc_read_keys(diagnostics, condition, "a profile's condition", FC_PROFILE_SELECTORS);
    for (guint i = 0; all && i < fc_value_count(condition); i++) {
        const char *key = fc_value_key(condition, i)->text;
        all = fc_name_equal(key, "exchange") ||
              fc_name_equal(fc_read_text(diagnostics, condition, key, ""),
                            fc_read_text(diagnostics, own, key, ""));
    }
    return all &&
           names_exchange(diagnostics, condition, fc_read_text(diagnostics, own, "exchange", ""));
}

fc_value *fc_profiles_select(fc_diagnostics *diagnostics, const fc_value *profiles,
                             const json_t *described, const char *keys)
{
    g_autoptr(fc_value) own = fc_profile_condition(described, FC_PROFILE_SELECTORS);
    fc_value *all = NULL;
    for (guint i = 0; i < fc_value_count(profiles) && fc_is_ok(diagnostics); i++) {
        const fc_value *profile = fc_value_item(profiles, i),
                       *settings = fc_value_get(profile, "set");
        if (!fc_read_keys(diagnostics, profile, "a training profile", "when set") ||
            !fc_read_keys(diagnostics, settings, "a profile's settings", keys) ||
            !holds(diagnostics, fc_value_get(profile, "when"), own))
            continue;
        g_autoptr(fc_value) earlier = all;
        all = fc_value_merge(earlier, settings);
    }
    return all;
}
