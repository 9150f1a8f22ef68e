/* Whether the errors of the model could overturn a decision. */
#include "sim/analysis/plan/plan.h"

static double seconds_of(const fc_candidate *one, const char *key)
{
    return fc_json_get_number(one->result, key);
}

static bool spans_target(const fc_candidate *one, fc_target target)
{
    double time_s = seconds_of(one, "time_s");
    double allowed_s = g_str_equal(target.key, "time_s")
                           ? target.value
                           : time_s * fc_json_get_number(one->result, target.key) / target.value;
    return one->fits && seconds_of(one, "range_low_s") < allowed_s &&
           allowed_s < seconds_of(one, "range_high_s");
}

/* Whether the two run the same messages, so that the model errs alike on both. */
static bool run_alike(const fc_candidate *a, const fc_candidate *b)
{
    static const char *const keys[] = {"algorithm", "protocol", "library", "exchange", "layout"};
    bool is_same = true;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const json_t *own = json_object_get(a->result, keys[i]),
                     *other = json_object_get(b->result, keys[i]);
        is_same &= own == other || json_equal(own, other);
    }
    return is_same;
}

/* Each cause on the critical path, such as latency, may be off by the share of the range, but by
 * the same share in both candidates. So only its difference between them is uncertain. If they run
 * different algorithms, their times outside computation err on their own. */
static double unshared_error_s(const fc_candidate *a, const fc_candidate *b)
{
    const json_t *others = json_object_get(b->result, "breakdown");
    double squares = 0, communication_s = 0;
    const char *cause = NULL;
    json_t *seconds = NULL;
    json_object_foreach(json_object_get(a->result, "breakdown"), cause, seconds)
    {
        squares += pow(json_number_value(seconds) - fc_json_get_number(others, cause), 2);
        communication_s += g_str_equal(cause, "compute") ? 0 : json_number_value(seconds);
    }
    double share = (seconds_of(a, "range_high_s") - seconds_of(a, "range_low_s")) / 2 /
                   seconds_of(a, "time_s");
    return share * sqrt(squares + (run_alike(a, b) ? 0 : communication_s * communication_s));
}

/* The choice would change if it missed the target after all, or if a cheaper candidate met it. */
void fc_decision_find_doubts(fc_decision *self, const fc_candidate *first, const fc_candidate *end)
{
    const fc_candidate *subject = self->chosen ? self->chosen : self->fastest;
    for (const fc_candidate *one = first; self->target.value > 0 && one < end; one++)
        if ((one == subject || (!self->doubtful && (one < subject || !self->chosen))) &&
            spans_target(one, self->target))
            self->doubtful = one;
    if (self->runner_up)
        self->is_order_doubtful = fabs(subject->performance / self->runner_up->performance - 1) *
                                      seconds_of(subject, "time_s") <
                                  unshared_error_s(subject, self->runner_up);
}
