/* Sorts the finished points of a study by cost, and finds the cheapest that meets the target. The
 * frontier consists of the points that are faster than all cheaper ones. */
#include "sim/analysis/plan/plan.h"

static double performance_of(fc_target target, double value)
{
    return strcmp(target.key, "time_s") == 0 ? 1 / value : value;
}

static json_t *name_candidate(const fc_point *point)
{
    g_autofree char *name = fc_point_name(point);
    g_autofree char *whole = json_object_get(point->result, "requested")
                                 ? g_strdup_printf("%s (falls back to %s)", name,
                                                   fc_json_get_text(point->result, "algorithm"))
                                 : NULL;
    return fc_json_text(whole ? whole : name);
}

/* Makes a candidate of a point, and adds to its result whether it meets the target. Its noise is
 * the range over the seeds, widened by the error that shortcuts may add. */
static fc_candidate rate_candidate(const fc_point *point, fc_target target)
{
    json_t *result = point->result;
    json_object_set_new(result, "candidate", name_candidate(point));
    double time_s = fc_json_get_number(result, "time_s"),
           value = fc_json_get_number(result, target.key),
           error = fc_json_get_number(result, "skipped_messages") > 0
                       ? fc_json_get_number(result, "tolerance")
                       : 0;
    fc_candidate self = {result, fc_json_get_text(result, "candidate"),
                         fc_json_get_number(result, "cost"),
                         .performance = performance_of(target, value)};
    bool has_range = json_object_get(result, "time_max_s") && time_s > 0;
    self.worst = self.performance * (1 - error) /
                 (1 + fc_json_get_number(result, "shortcut_bound")) *
                 (has_range ? time_s / fc_json_get_number(result, "time_max_s") : 1);
    self.best = self.performance * (1 + error) *
                (has_range ? time_s / fc_json_get_number(result, "time_min_s") : 1);
    self.fits = !fc_result_misfit(result);
    self.is_fast_enough =
        target.value == 0 || self.performance >= performance_of(target, target.value) * (1 - 1e-12);
    self.meets = self.fits && self.is_fast_enough;
    if (target.value > 0)
        json_object_set_new(result, "meets_target", json_boolean(self.meets));
    if (!self.meets)
        json_object_set_new(result, "why_missed", fc_candidate_why_missed(&self, target));
    return self;
}

static int compare_candidates(const void *left, const void *right)
{
    const fc_candidate *a = left, *b = right;
    return a->cost != b->cost
               ? (a->cost > b->cost) - (a->cost < b->cost)
               : (a->performance < b->performance) - (a->performance > b->performance);
}

/* Finds the candidate to compare the answer with: the fastest of the cheaper ones, which miss the
 * target, or else the next in price. One that costs the same and is clearly slower is taken only if
 * there is no other. Also finds what lies within the noise. */
static void find_runner_up(fc_decision *self, const fc_candidate *first, const fc_candidate *end)
{
    const fc_candidate *subject = self->chosen ? self->chosen : self->fastest;
    double wanted = self->target.value > 0 ? performance_of(self->target, self->target.value) : 0;
    for (const fc_candidate *one = first; one < end; one++) {
        bool is_before = one < subject || !self->chosen;
        if (!one->fits)
            continue;
        bool wants_another = !self->runner_up ||
                             (self->runner_up->cost == subject->cost && one->cost > subject->cost &&
                              self->runner_up->best < subject->worst);
        if (one != subject &&
            (wants_another || (is_before && one->performance > self->runner_up->performance)))
            self->runner_up = one;
        if ((one == subject || (is_before && !self->borderline)) && one->worst < wanted &&
            wanted <= one->best && one->worst < one->best)
            self->borderline = one;
    }
    const fc_candidate *runner_up = self->runner_up;
    self->is_tied = runner_up && runner_up->worst <= subject->best &&
                    subject->worst <= runner_up->best &&
                    (runner_up->worst < runner_up->best || subject->worst < subject->best);
}

json_t *fc_decision_make(const fc_study *study, fc_target target)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(fc_candidate));
    for (guint i = 0; i < study->len; i++) {
        fc_candidate one = rate_candidate(fc_study_point(study, i), target);
        g_array_append_val(all, one);
    }
    g_array_sort(all, compare_candidates);
    const fc_candidate *first = (const fc_candidate *)(void *)all->data, *end = first + all->len;
    fc_decision self = {.target = target};
    json_t *frontier = json_array();
    for (const fc_candidate *one = first; one < end; one++) {
        bool is_on_frontier =
            one->fits && (!self.fastest || one->performance > self.fastest->performance);
        self.fastest = is_on_frontier ? one : self.fastest;
        self.chosen = !self.chosen && one->meets ? one : self.chosen;
        if (is_on_frontier)
            json_array_append_new(frontier, json_string(one->name));
        json_object_update_new(one->result, json_pack("{sbsb}", "on_frontier", is_on_frontier,
                                                      "chosen", one == self.chosen));
    }
    if (self.fastest) {
        find_runner_up(&self, first, end);
        fc_decision_find_doubts(&self, first, end);
    }
    return json_pack("{ssso?ss?sosbsbso}", "measure", target.key, "target",
                     target.value > 0 ? json_real(target.value) : NULL, "chosen",
                     self.chosen ? self.chosen->name : NULL, "frontier", frontier, "within_noise",
                     self.is_tied || self.borderline, "within_ranges",
                     self.doubtful || self.is_order_doubtful, "summary",
                     fc_decision_summary(&self));
}

json_t *fc_decision_withhold(const fc_study *study, fc_target target)
{
    for (guint i = 0; i < study->len; i++)
        if (fc_point_is_finished(fc_study_point(study, i)))
            rate_candidate(fc_study_point(study, i), target);
    return json_pack("{ssso?sns[]sbsbs[s]}", "measure", target.key, "target",
                     target.value > 0 ? json_real(target.value) : NULL, "chosen", "frontier",
                     "within_noise", false, "within_ranges", false, "summary",
                     "No candidate is chosen, because the study ended early.");
}
