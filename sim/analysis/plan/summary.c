/* A decision and its reason, in sentences. */
#include "sim/analysis/explain/explain.h"
#include "sim/analysis/plan/plan.h"

static fc_label format_measure(fc_target target, double value)
{
    if (!target.unit)
        return strcmp(target.key, "time_s") ? fc_format_bandwidth(value) : fc_format_time(value);
    fc_label label;
    g_snprintf(label.text, sizeof label.text, "%.28s %s", fc_format_rate(value).text, target.unit);
    return label;
}

/* "NAME, with 5.1 s for 3,000 USD". The caller frees it. */
static char *describe(const fc_decision *self, const fc_candidate *one)
{
    const char *currency = fc_json_get_text(one->result, "currency");
    if (self->target.ignores_cost)
        return g_strdup_printf(
            "%s, with %s a step and %s tokens/s", one->name,
            fc_format_time(fc_json_get_number(one->result, "time_s")).text,
            fc_format_rate(fc_json_get_number(one->result, "tokens_per_s")).text);
    return g_strdup_printf(
        "%s, with %s for %s%s%s", one->name,
        format_measure(self->target, fc_json_get_number(one->result, self->target.key)).text,
        fc_format_money(one->cost).text, currency ? " " : "", currency ? currency : "");
}

const json_t *fc_result_misfit(const json_t *result)
{
    const json_t *jobs = json_object_get(result, "jobs");
    for (size_t i = 0; i < MAX(json_array_size(jobs), 1); i++) {
        const json_t *job = jobs ? json_array_get(jobs, i) : result;
        if (json_is_false(json_object_get(job, "fits_memory")))
            return job;
    }
    return NULL;
}

json_t *fc_candidate_why_missed(const fc_candidate *candidate, fc_target target)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const json_t *misfit = fc_result_misfit(candidate->result);
    if (misfit)
        g_string_printf(text, "does not fit: a rank needs %.1f GiB",
                        fc_json_get_number(misfit, "memory_bytes") / (1 << 30));
    if (!candidate->is_fast_enough) {
        double value = fc_json_get_number(candidate->result, target.key);
        g_string_append_printf(text, "%s%s %s the target", misfit ? "; " : "",
                               format_measure(target, fabs(value - target.value)).text,
                               value > target.value ? "over" : "short of");
    }
    return json_string(text->str);
}

static void add_choice(const fc_decision *self, json_t *out)
{
    fc_label target = format_measure(self->target, self->target.value);
    g_autofree char *subject = describe(self, self->chosen ? self->chosen : self->fastest);
    json_array_append_new(
        out,
        self->target.value == 0 ? json_sprintf("No target is given. The cheapest is %s.", subject)
        : self->chosen
            ? json_sprintf("The cheapest that meets the target of %s is %s.", target.text, subject)
            : json_sprintf("Nothing meets the target of %s. The nearest is %s.", target.text,
                           subject));
    if (!self->runner_up)
        return;
    g_autofree char *runner_up = describe(self, self->runner_up);
    const char *opening = !self->chosen ? "Next comes"
                          : self->runner_up < self->chosen
                              ? "Of those that cost less and miss it, the best is"
                              : "The next in price is";
    json_array_append_new(out, json_sprintf("%s %s.", opening, runner_up));
}

static void add_fastest(const fc_decision *self, json_t *out)
{
    g_autofree char *fastest = describe(self, self->fastest);
    json_array_append_new(out, json_sprintf("The fastest layout is %s.", fastest));
    if (self->target.value > 0)
        json_array_append_new(
            out, json_sprintf("It %s the target of %s.", self->chosen ? "meets" : "misses",
                              format_measure(self->target, self->target.value).text));
    g_autofree char *next = self->runner_up ? describe(self, self->runner_up) : NULL;
    if (next)
        json_array_append_new(out, json_sprintf("Next comes %s.", next));
}

static double spent_s(const fc_candidate *one, const char *cause)
{
    return fc_json_get_number(json_object_get(one->result, "breakdown"), cause);
}

/* Names the cause that adds most to the slower of two candidates. Returns the share of their
 * difference in time that is congestion. */
static double add_reason(const fc_candidate *a, const fc_candidate *b, json_t *out)
{
    const fc_candidate *slower = a->performance < b->performance ? a : b,
                       *faster = slower == a ? b : a;
    double gap_s =
        fc_json_get_number(slower->result, "time_s") - fc_json_get_number(faster->result, "time_s");
    const char *largest = NULL, *cause = NULL;
    json_t *seconds = NULL;
    json_object_foreach(json_object_get(slower->result, "breakdown"), cause, seconds)
    {
        if (!largest || spent_s(slower, cause) - spent_s(faster, cause) >
                            spent_s(slower, largest) - spent_s(faster, largest))
            largest = cause;
    }
    if (!largest || gap_s <= 0)
        return 0;
    json_array_append_new(
        out,
        json_sprintf("%s takes %s longer, chiefly through %s: %s on its critical path, against %s.",
                     slower->name, fc_format_time(gap_s).text, fc_cause_words(largest),
                     fc_format_time(spent_s(slower, largest)).text,
                     fc_format_time(spent_s(faster, largest)).text));
    return fabs(spent_s(slower, "congestion") - spent_s(faster, "congestion")) / gap_s;
}

/* Whether its congestion is more than its distance from the target. */
static bool depends_on_congestion(const fc_decision *self, const fc_candidate *one)
{
    if (!one || self->target.value == 0)
        return false;
    double margin =
        fabs(fc_json_get_number(one->result, self->target.key) / self->target.value - 1);
    return spent_s(one, "congestion") > margin * fc_json_get_number(one->result, "time_s");
}

/* A plan is decided by the times under congestion control, so it names any that differ without. */
static void add_second_answer(const fc_candidate *one, json_t *out)
{
    static const double DIFFERENT = 0.02;
    double time_s = one ? fc_json_get_number(one->result, "time_s") : 0,
           lossless_s = one ? fc_json_get_number(one->result, "lossless_time_s") : 0;
    if (lossless_s > 0 && fabs(lossless_s / time_s - 1) >= DIFFERENT)
        json_array_append_new(
            out,
            json_sprintf("On a lossless fabric without congestion control, %s takes %s, not "
                         "%s; set network.flow_control to plan for that.",
                         one->name, fc_format_time(lossless_s).text, fc_format_time(time_s).text));
    const char *failure = one ? fc_json_get_text(one->result, "lossless_failure") : NULL;
    if (failure)
        json_array_append_new(
            out,
            json_sprintf("On a lossless fabric without congestion control, %s has no answer: %s.",
                         one->name, failure));
}

static void add_doubts(const fc_decision *self, json_t *out)
{
    if (self->doubtful) {
        const json_t *result = self->doubtful->result;
        double value = fc_json_get_number(result, self->target.key),
               time_s = fc_json_get_number(result, "time_s"),
               low_s = fc_json_get_number(result, "range_low_s"),
               high_s = fc_json_get_number(result, "range_high_s");
        bool is_time = g_str_equal(self->target.key, "time_s");
        json_array_append_new(
            out, json_sprintf(
                     "The choice lies within the ranges: on a real machine, %s may meet the target "
                     "or miss it, with %s to %s.",
                     self->doubtful->name,
                     format_measure(self->target, is_time ? low_s : value * time_s / high_s).text,
                     format_measure(self->target, is_time ? high_s : value * time_s / low_s).text));
    }
    if (self->is_order_doubtful && !self->is_tied)
        json_array_append_new(out,
                              json_string("Which of the two is faster lies within their ranges, "
                                          "even allowing for the error that they share."));
}

json_t *fc_decision_summary(const fc_decision *self)
{
    static const double NOTABLE = 0.2;
    json_t *out = json_array();
    if (!self->fastest) {
        json_array_append_new(out, json_string("No candidate fits the memory of its devices."));
        return out;
    }
    const fc_candidate *subject = self->chosen ? self->chosen : self->fastest;
    (self->target.ignores_cost ? add_fastest : add_choice)(self, out);
    double congested = self->runner_up ? add_reason(subject, self->runner_up, out) : 0;
    if (self->is_tied)
        json_array_append_new(
            out, json_string(
                     "Which of the two is faster is within the noise of the seeds and shortcuts."));
    if (self->borderline)
        json_array_append_new(
            out, json_sprintf(
                     "Whether %s meets the target is within the noise of the seeds and shortcuts.",
                     self->borderline->name));
    add_doubts(self, out);
    if (congested >= NOTABLE || depends_on_congestion(self, subject) ||
        depends_on_congestion(self, self->runner_up))
        json_array_append_new(out, json_string("This answer rests on congestion."));
    add_second_answer(subject, out);
    add_second_answer(self->runner_up, out);
    return out;
}
