/* Records in a fitted platform how certain its parameters are. */
#include "validate/calibrate/record.h"

/* Whether this calibration replaces an earlier interval. A link that is fitted again gets new
 * ranges, so all its old ones are outdated, and one of NCCL's costs gets new cases. */
static bool is_outdated(const char *key, const json_t *parameters)
{
    const char *ranges = strstr(key, ".ranges.");
    g_autoptr(GMatchInfo) cost = NULL;
    g_autoptr(GRegex) of_nccl = g_regex_new("^(.*\\.)?nccl\\.\\w+\\.", 0, 0, NULL);
    g_autofree char *whole = ranges ? g_strndup(key, ranges - key + strlen(".ranges."))
                             : g_regex_match(of_nccl, key, 0, &cost) ? g_match_info_fetch(cost, 0)
                                                                     : NULL;
    for (size_t i = 0; i < json_array_size(parameters); i++) {
        const char *fitted = fc_json_get_text(json_array_get(parameters, i), "key");
        if (whole ? g_str_has_prefix(fitted, whole) : !strcmp(fitted, key))
            return true;
    }
    return false;
}

/* What an earlier calibration recorded under `key`, less the parameters that are fitted again. */
static fc_value *kept_entries(const fc_calibration *self, const char *key)
{
    const fc_value *earlier = fc_value_at(self->platform, key);
    fc_value *kept = fc_value_new(FC_MAP, FC_NOWHERE);
    for (guint i = 0; earlier && earlier->keys && i < fc_value_count(earlier); i++)
        if (!is_outdated(fc_value_key(earlier, i)->text, self->parameters))
            fc_value_append(kept, fc_value_ref(fc_value_key(earlier, i)),
                            fc_value_ref(fc_value_item(earlier, i)));
    return kept;
}

/* A parameter's key has dots, so it cannot be part of a path. Takes `item`. */
static void append(fc_value *map, const char *key, fc_value *item)
{
    fc_value_append(map, fc_value_scalar(key, FC_NOWHERE), item);
}

static fc_value *number_of(const json_t *number)
{
    fc_label label;
    return fc_value_scalar(
        g_ascii_formatd(label.text, sizeof label.text, "%.2f", json_number_value(number)),
        FC_NOWHERE);
}

static fc_value *uncertainty_of(const json_t *parameter)
{
    fc_value *map = fc_value_new(FC_MAP, FC_NOWHERE);
    append(map, "spread", number_of(json_object_get(parameter, "spread")));
    const char *other = NULL;
    json_t *correlation = NULL;
    json_object_foreach(json_object_get(parameter, "correlations"), other, correlation)
    {
        append(map, other, number_of(correlation));
    }
    return map;
}

void fc_calibration_record_parameters(fc_calibration *self)
{
    g_autoptr(fc_value) intervals = kept_entries(self, "calibration.intervals"),
                        joint = kept_entries(self, "calibration.uncertainty");
    for (size_t i = 0; i < json_array_size(self->parameters); i++) {
        const json_t *one = json_array_get(self->parameters, i);
        const char *key = fc_json_get_text(one, "key");
        append(intervals, key, fc_value_scalar(fc_json_get_text(one, "interval"), FC_NOWHERE));
        if (json_object_size(json_object_get(one, "correlations")))
            append(joint, key, uncertainty_of(one));
    }
    fc_value_set(&self->platform, "calibration.intervals", intervals);
    fc_value_set(&self->platform, "calibration.uncertainty", fc_value_count(joint) ? joint : NULL);
}
