/* Writes a lesson's document from its runs. */
#include "models/collective/lua/lua_algorithm.h"
#include "sim/analysis/teach/crossover.h"
#include "sim/analysis/teach/state.h"

static fc_alpha_beta read_prices(const fc_lesson *self)
{
    double times_s[FC_PINGPONGS], bytes[FC_PINGPONGS];
    for (guint i = 0; i < FC_PINGPONGS; i++) {
        const json_t *result = fc_study_point(self->study, self->algorithms->len + i)->result;
        times_s[i] = fc_json_get_number(result, "time_s");
        bytes[i] = fc_json_get_number(result, "bytes");
    }
    return (fc_alpha_beta){times_s[0], (times_s[2] - times_s[1]) / (bytes[2] - bytes[1]), 0};
}

/* Compares the formula with a simulated result. Whether some message is eager at that size is
 * estimated by scaling the story's smallest message. */
static void compare(const fc_lesson *self, guint index, const fc_cost *cost, const json_t *result,
                    json_t *row)
{
    const fc_lesson_algorithm *one = fc_lesson_algorithm_at(self, index);
    const fc_link *link = one->plan->reach == FC_ACROSS_NETWORK ? self->platform->link
                                                                : self->platform->node.internal;
    double bytes = fc_json_get_number(result, "bytes"),
           smallest =
               (double)one->story->smallest_bytes * bytes / fmax((double)one->plan->bytes, 1);
    fc_cost_compare(cost, bytes, fc_link_is_eager(link, (uint64_t)fmin(smallest, bytes)), result,
                    row);
}

static json_t *describe(const fc_lesson *self, guint index, const fc_cost *cost)
{
    const fc_lesson_algorithm *one = fc_lesson_algorithm_at(self, index);
    const fc_algorithm *algorithm = one->plan->method.algorithm;
    const json_t *result = fc_study_point(self->study, index)->result;
    fc_story *story = one->story;
    json_t *row = json_pack("{sssbss*sisoso}", "algorithm", algorithm->name, "named", one->is_named,
                            "idea", algorithm->idea, "steps", (int)story->steps->len, "messages",
                            fc_json_count((double)story->message_count), "bytes_per_rank",
                            fc_json_count((double)story->busiest_bytes));
    fc_cost_describe(cost, row);
    if (json_object_get(result, "fallback"))
        json_object_set(row, "fallback", json_object_get(result, "fallback"));
    compare(self, index, cost, result, row);
    if (fc_algorithm_is_lua(algorithm))
        json_object_set_new(row, "passed", json_true());
    if (one->is_named && story->messages)
        json_object_set_new(row, "story", fc_story_steps(story, true));
    if (self->request.is_filmed && story->collective->size != FC_SIZE_NONE)
        json_object_set_new(row, "curve", fc_cost_curve(cost));
    if (self->request.is_filmed && story->messages) {
        json_t *work = fc_story_time(story, json_object_get(result, "timeline")),
               *film = fc_story_film(story);
        json_object_set_new(film, "work", work);
        json_object_set_new(row, "film", film);
    }
    return row;
}

/* Fills the row of a size at which the library fell back to another algorithm. */
static void describe_fallback(const fc_lesson *self, const fc_point *point,
                              const fc_cost *requested, json_t *row)
{
    g_autoptr(fc_plan) plan = fc_lesson_plan_point(self, point);
    if (!plan)
        return;
    fc_cost cost = fc_cost_of(self->diagnostics, plan, requested->prices);
    json_object_update_new(row, json_pack("{sssOsfsO}", "requested",
                                          requested->plan->method.algorithm->name, "fallback",
                                          json_object_get(point->result, "fallback"), "formula_s",
                                          fc_cost_s(&cost, (double)plan->bytes), "time_s",
                                          json_object_get(point->result, "time_s")));
    g_free(cost.formula);
}

/* The study has each size's algorithms together. */
static json_t *describe_sizes(const fc_lesson *self, const fc_cost *costs)
{
    json_t *rows = json_array();
    for (guint count = self->algorithms->len, i = count + FC_PINGPONGS; i < self->study->len; i++) {
        const json_t *result = fc_study_point(self->study, i)->result;
        json_t *row = json_pack("{sOsO}", "algorithm", json_object_get(result, "algorithm"),
                                "bytes", json_object_get(result, "bytes"));
        guint index = (i - FC_PINGPONGS) % count;
        if (strcmp(fc_json_get_text(row, "algorithm"), costs[index].plan->method.algorithm->name) ==
            0)
            compare(self, index, &costs[index], result, row);
        else
            describe_fallback(self, fc_study_point(self->study, i), &costs[index], row);
        json_array_append_new(rows, row);
    }
    return rows;
}

json_t *fc_lesson_document(const fc_lesson *self)
{
    const fc_collective *collective = self->request.collective;
    guint count = self->algorithms->len;
    fc_alpha_beta prices = read_prices(self);
    g_autofree fc_cost *costs = g_new(fc_cost, count);
    json_t *rows = json_array();
    for (guint i = 0; i < count; i++) {
        costs[i] = fc_cost_of(self->diagnostics, fc_lesson_algorithm_at(self, i)->plan, prices);
        if (!fc_lesson_algorithm_at(self, i)->is_replaced)
            json_array_append_new(rows, describe(self, i, &costs[i]));
    }
    const fc_plan *plan = fc_lesson_algorithm_at(self, 0)->plan;
    json_t *document = json_pack(
        "{sisssssosisiso*so*sfsfsoso*}", "version", 1, "collective", collective->name, "goal",
        collective->goal, "platform", fc_json_text(self->platform->name), "ranks", plan->call.ranks,
        "nodes", plan->nodes, "root", collective->rooted ? json_integer(plan->call.root) : NULL,
        "bytes", collective->size == FC_SIZE_NONE ? NULL : fc_json_count((double)plan->bytes),
        "alpha_s", prices.alpha, "beta_s_per_byte", prices.beta, "algorithms", rows, "bounds",
        fc_cost_lower_bounds(costs));
    if (self->is_compared && collective->size != FC_SIZE_NONE) {
        fc_costs_find_crossovers(costs, count, document);
        json_object_set_new(document, "sizes", describe_sizes(self, costs));
    }
    if (json_array_size(self->fallbacks))
        json_object_set(document, "fallbacks", self->fallbacks);
    json_object_update_new(document,
                           json_pack("{sbsb}", "compared", self->is_compared, "platform_given",
                                     fc_value_get(self->request.settings, "platform") != NULL));
    for (guint i = 0; i < count; i++)
        g_free(costs[i].formula);
    return document;
}
