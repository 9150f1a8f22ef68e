/* Says whether a log is what its platform should give. */
#include "validate/diagnose/verdict.h"

#include <gsl/gsl_statistics_double.h>

#include "validate/diagnose/ceiling.h"

/* The factors by which a time may differ from its prediction and still be as expected. The first is
 * for a platform of presets, whose software costs are those of other machines. A calibrated
 * platform gets the next one, and so does a prediction near its ceiling. With both, the last
 * applies. */
static const double ALLOWANCES[] = {2.5, 1.3, 1.1};
static const double NEAR_CEILING = 0.7;

typedef struct {
    const fc_trials *trials;
    guint first, count;
    const fc_value *calibration; /* NULL unless it covers this part of the machine */
    json_t *verdict;
    GString *text;
} judgement;

/* The platform's `calibration`, if it covers the part of the machine that the point ran on. */
static const fc_value *calibration_of(const fc_point *point)
{
    const fc_value *calibration = fc_value_get(point->platform, "calibration"),
                   *sources = fc_value_get(calibration, "sources");
    for (guint i = 0; i < fc_value_count(sources); i++) {
        const fc_value *part = fc_value_get(fc_value_item(sources, i), "part");
        if (part && !g_strcmp0(part->text, fc_result_part(point->result)))
            return calibration;
    }
    return NULL;
}

/* Measured over predicted time. */
static double factor_at(const judgement *self, guint index)
{
    return 1 / (1 + fc_trials_error(self->trials, self->first + index));
}

/* Far from the calibrated scale, healthy machines differ from their predictions by more. */
static bool is_in_calibrated_range(const judgement *self, guint index)
{
    const json_t *result = fc_trials_point(self->trials, self->first + index)->result;
    double time_s = factor_at(self, index) * fc_json_get_number(result, "time_s");
    return self->calibration && fc_json_get_number(result, "range_low_s") <= time_s &&
           time_s <= fc_json_get_number(result, "range_high_s");
}

static bool is_beyond_allowance(const judgement *self, guint index, double factor)
{
    const double *allowance = &ALLOWANCES[self->calibration != NULL];
    if (factor <= allowance[1])
        return false;
    const fc_point *point = fc_trials_point(self->trials, self->first + index);
    if (factor > allowance[0] && !is_in_calibrated_range(self, index))
        return true;
    fc_ceiling ceiling = fc_ceiling_of(point);
    return *ceiling.name.text && ceiling.bytes / ceiling.rate_Bps >
                                     NEAR_CEILING * fc_json_get_number(point->result, "time_s");
}

/* Marks the trials that are slower, or faster, than allowed, and returns how many. A single such
 * size between two good ones is noise, and is not marked. The last size is marked alone if it is
 * far off. */
static guint mark(const judgement *self, bool slower, bool *is_marked)
{
    enum { FEW = 3 };
    for (guint i = 0; i < self->count; i++)
        is_marked[i] = is_beyond_allowance(self, i, pow(factor_at(self, i), slower ? 1 : -1));
    guint marked = 0;
    for (guint i = 0; i < self->count; i++) {
        is_marked[i] &= self->count <= FEW ||
                        (i + 1 == self->count && pow(factor_at(self, i), slower ? 1 : -1) > 2) ||
                        (i > 0 && is_marked[i - 1]) || (i + 1 < self->count && is_marked[i + 1]);
        marked += is_marked[i];
    }
    return marked;
}

static uint64_t bytes_at(const judgement *self, guint index)
{
    return (uint64_t)fc_trials_bytes(self->trials, self->first + index);
}

static void say_where(const judgement *self, bool slower, const bool *is_marked)
{
    g_autofree double *factors = g_new(double, self->count);
    guint count = 0;
    json_t *sizes = json_array();
    g_autoptr(GString) where = g_string_new(NULL);
    for (guint i = 0, from = 0; i < self->count; i++) {
        if (!is_marked[i]) {
            from = i + 1;
            continue;
        }
        factors[count++] = factor_at(self, i);
        if (i + 1 < self->count && is_marked[i + 1])
            continue;
        json_array_append_new(sizes, json_pack("[II]", (json_int_t)bytes_at(self, from),
                                               (json_int_t)bytes_at(self, i)));
        g_string_append_printf(where, "%s%s %s", where->len ? " and " : "",
                               from < i ? "from" : "at", fc_format_size(bytes_at(self, from)).text);
        if (from < i)
            g_string_append_printf(where, " to %s", fc_format_size(bytes_at(self, i)).text);
    }
    double factor = gsl_stats_median(factors, 1, count);
    json_object_update_new(self->verdict,
                           json_pack("{sssosf}", "verdict", slower ? "slower" : "faster", "sizes",
                                     sizes, "factor", factor));
    g_string_append_printf(self->text, "%s than predicted %s: it takes %.2f times as long.",
                           slower ? "Slower" : "Faster", where->str, factor);
}

/* Compares one trial with its ceiling: the last that is marked or, without marks, the last of all.
 * That is usually the largest. */
static void say_ceiling(const judgement *self, const bool *is_marked)
{
    guint index = self->count - 1;
    while (is_marked && !is_marked[index])
        index--;
    fc_ceiling ceiling = fc_ceiling_of(fc_trials_point(self->trials, self->first + index));
    if (!*ceiling.name.text || fc_curve_is_overhead(fc_trials_at(self->trials, self->first)->curve))
        return;
    double rate_Bps =
               ceiling.bytes / fc_trials_at(self->trials, self->first + index)->sample.time_s,
           share = rate_Bps / ceiling.rate_Bps;
    json_object_set_new(self->verdict, "ceiling",
                        json_pack("{sosIsfsfsf}", "name", fc_json_text(ceiling.name.text), "bytes",
                                  (json_int_t)bytes_at(self, index), "rate_Bps", ceiling.rate_Bps,
                                  "attained_Bps", rate_Bps, "share", share));
    g_string_append_printf(self->text, " At %s it moves %s a %s, %.0f%% of the %s ceiling of %s%s.",
                           fc_format_size(bytes_at(self, index)).text,
                           fc_format_bandwidth(rate_Bps).text, ceiling.is_internal ? "GPU" : "node",
                           100 * share, fc_format_bandwidth(ceiling.rate_Bps).text,
                           ceiling.name.text,
                           is_marked && share * factor_at(self, index) < NEAR_CEILING / 2
                               ? ", which is not what should limit it there"
                               : "");
}

static void say_causes(const judgement *self, json_t *causes)
{
    size_t count = json_array_size(causes);
    json_object_set_new(self->verdict, "causes", causes);
    g_string_append(self->text, count == 0   ? " No change to any one parameter of the platform "
                                               "gives these times, so the log cannot tell why"
                                : count == 1 ? " The single change that explains it best is "
                                             : " The log cannot tell which of these explains it: ");
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(self->text, "%s%s",
                               i == 0          ? ""
                               : i + 1 < count ? ", "
                                               : " or ",
                               json_string_value(json_array_get(causes, i)));
    g_string_append_c(self->text, '.');
}

static void say_outlier(const judgement *self)
{
    guint worst = 0;
    for (guint i = 1; i < self->count; i++)
        worst = factor_at(self, i) > factor_at(self, worst) ? i : worst;
    if (factor_at(self, worst) > ALLOWANCES[0])
        g_string_append_printf(self->text,
                               " But %s alone takes %.1f times as long; measure it again.",
                               fc_format_size(bytes_at(self, worst)).text, factor_at(self, worst));
}

/* A platform that was fitted to a faulty machine predicts the fault, so a log that matches it may
 * still be slow. Returns whether the calibration noted such a shortfall. */
static bool say_shortfalls(const judgement *self)
{
    const json_t *result = fc_trials_point(self->trials, self->first)->result;
    const fc_value *shortfalls = fc_value_get(self->calibration, "shortfalls");
    const char *part = fc_result_part(result);
    bool any = false;
    for (guint i = 0; shortfalls && shortfalls->keys && i < fc_value_count(shortfalls); i++)
        if (g_str_has_prefix(fc_value_key(shortfalls, i)->text, part) &&
            fc_value_item(shortfalls, i)->text) {
            g_string_append_printf(self->text, "%s%s",
                                   any ? ", and "
                                       : " But the platform was calibrated on a slow machine: ",
                                   fc_value_item(shortfalls, i)->text);
            any = true;
        }
    g_string_append(self->text, any ? "." : "");
    return any;
}

json_t *fc_verdict(const fc_inquiry *inquiry, const fc_trials *trials, guint first, guint end)
{
    g_autoptr(GString) text = g_string_new(NULL);
    judgement self = {trials,
                      first,
                      end - first,
                      calibration_of(fc_trials_point(trials, first)),
                      json_pack("{ss}", "verdict", "as expected"),
                      text};
    g_autofree bool *is_marked = g_new(bool, self.count);
    if (mark(&self, true, is_marked)) {
        say_where(&self, true, is_marked);
        say_ceiling(&self, is_marked);
        if (!fc_curve_is_overhead(fc_trials_at(trials, first)->curve))
            say_causes(&self, fc_causes_find(inquiry, trials, first, end, is_marked));
        if (mark(&self, false, is_marked))
            g_string_append(text, " At other sizes it is faster than predicted.");
    } else if (mark(&self, false, is_marked)) {
        say_where(&self, false, is_marked);
        say_ceiling(&self, NULL);
        g_string_append(text, " The platform, or the log's metadata, understates this machine.");
    } else {
        g_string_append(text, self.calibration ? "As expected."
                                               : "As expected, as far as presets can tell; this "
                                                 "part of the platform is not calibrated.");
        say_ceiling(&self, NULL);
        say_outlier(&self);
    }
    if (say_shortfalls(&self) && !json_object_get(self.verdict, "sizes"))
        json_object_set_new(self.verdict, "verdict", json_string("slow as calibrated"));
    json_object_set_new(self.verdict, "text", fc_json_text(text->str));
    return self.verdict;
}
