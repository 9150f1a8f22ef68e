/* Chooses the algorithms of a lesson, and adds their runs to its study.
 *
 * At some sizes an MPI library runs another algorithm than the one that was asked for. A lesson
 * lists the algorithm that really ran, and notes each such fallback. */
#include "models/collective/registry.h"
#include "sim/analysis/explain/explain.h"
#include "sim/analysis/teach/state.h"
#include "sim/study/settings.h"

static const fc_value *requested_name(const fc_point *point)
{
    return fc_value_get(fc_value_get(point->scenario, "workload"), "algorithm");
}

/* The built-in algorithm that a point asked for, if the library runs another instead. */
static const fc_algorithm *replaced_at(const fc_lesson *self, const fc_point *point)
{
    const fc_algorithm *requested = fc_algorithm_find(fc_collective_id_of(self->request.collective),
                                                      requested_name(point)->text, false);
    bool is_replaced = requested && json_object_get(point->result, "fallback") &&
                       strcmp(requested->name, fc_json_get_text(point->result, "algorithm")) != 0;
    return is_replaced ? requested : NULL;
}

fc_plan *fc_lesson_plan_point(const fc_lesson *self, const fc_point *point)
{
    g_auto(fc_diagnostics) quiet = {0}; /* the study has given its warnings */
    fc_plan *plan =
        fc_plan_read(&quiet, fc_value_get(point->scenario, "workload"), self->platform,
                     self->placement->locations, NULL, self->placement->ranks, point->seed);
    fc_diagnostics_take_error(self->diagnostics, &quiet);
    return plan;
}

/* `algorithms` may be a list. A `radix` of 0 leaves the user's or the algorithm's own. */
static void add_points(const fc_lesson *self, fc_diagnostics *diagnostics, fc_study *study,
                       const fc_value *algorithms, const fc_value *size, int radix)
{
    g_autoptr(fc_value) settings = fc_value_ref(self->request.settings);
    fc_settings_put(&settings, "workload.algorithm", algorithms);
    if (self->request.collective->size != FC_SIZE_NONE)
        fc_settings_put(&settings, "workload.size", size);
    g_autoptr(fc_value) fixed = fc_value_scalar(fc_format_exact(radix).text, FC_NOWHERE);
    if (radix)
        fc_settings_put(&settings, "workload.radix", fixed);
    fc_study_add(diagnostics, study, self->scenario, settings, NULL);
}

/* The worker reads a point again, and would warn of a parameter that is meant for another
 * algorithm. After a fallback the parameters stay, since they may be its cause. */
static void drop_unused_parameters(const fc_lesson *self, fc_point *point)
{
    static const char *const keys[] = {"workload.segment", "workload.radix", "workload.window"};
    const fc_algorithm *algorithm = fc_algorithm_find(fc_collective_id_of(self->request.collective),
                                                      requested_name(point)->text, false);
    if (!algorithm || json_object_get(point->result, "fallback") ||
        strcmp(algorithm->name, fc_json_get_text(point->result, "algorithm")) != 0)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (!(algorithm->uses & 1 << i))
            fc_value_set(&point->scenario, keys[i], NULL);
}

/* Adds runs that the user did not name, which draw no warning for a parameter that they
 * lack. */
static void add_points_quietly(const fc_lesson *self, fc_study *study, const fc_value *algorithms,
                               const fc_value *size, int radix)
{
    g_auto(fc_diagnostics) quiet = {0};
    guint first = study->len;
    add_points(self, &quiet, study, algorithms, size, radix);
    for (guint i = first; i < study->len && fc_is_ok(&quiet); i++)
        drop_unused_parameters(self, fc_study_point(study, i));
    fc_diagnostics_take_error(self->diagnostics, &quiet);
}

static bool has_algorithm(const fc_lesson *self, const char *algorithm)
{
    for (guint i = 0; i < self->algorithms->len; i++)
        if (strcmp(fc_lesson_algorithm_at(self, i)->plan->method.algorithm->name, algorithm) == 0)
            return true;
    return false;
}

static void add_algorithm(fc_lesson *self, const fc_point *point, fc_lesson_algorithm one)
{
    const char *algorithm = fc_json_get_text(point->result, "algorithm");
    if (has_algorithm(self, algorithm)) {
        if (one.is_named)
            fc_warn(self->diagnostics, FC_NOWHERE, "two of the names mean %s here", algorithm);
        return;
    }
    bool is_filmed = self->request.is_filmed && !one.is_replaced;
    if (fc_point_can_be_explained(self->diagnostics, point))
        one.plan = fc_lesson_plan_point(self, point);
    one.story = one.plan
                    ? fc_story_new(self->diagnostics, &one.plan->call, one.is_named || is_filmed)
                    : NULL;
    g_array_append_val(self->algorithms, one);
    fc_point own = fc_point_vary(point, point->platform, NULL);
    own.watches =
        FC_WATCH_CAUSES | (is_filmed && one.story && one.story->messages ? FC_WATCH_TIMELINE : 0);
    g_array_append_val(self->study, own);
}

static void note_fallback(const fc_lesson *self, const fc_algorithm *requested,
                          const json_t *result, bool is_named)
{
    for (size_t i = 0; i < json_array_size(self->fallbacks); i++)
        if (!strcmp(fc_json_get_text(json_array_get(self->fallbacks, i), "requested"),
                    requested->name))
            return;
    json_array_append_new(self->fallbacks,
                          json_pack("{sssOsOsbss}", "requested", requested->name, "algorithm",
                                    json_object_get(result, "algorithm"), "fallback",
                                    json_object_get(result, "fallback"), "named", is_named,
                                    "formula", requested->cost));
}

void fc_lesson_add_algorithms(fc_lesson *self, const fc_value *size, bool with_others)
{
    g_autoptr(fc_study) candidates = fc_study_new();
    g_autoptr(fc_value) all = fc_value_scalar("all", FC_NOWHERE);
    if (fc_value_count(self->request.names))
        add_points(self, self->diagnostics, candidates, self->request.names, size, 0);
    guint named = candidates->len;
    if (with_others)
        add_points_quietly(self, candidates, all, size, 0);
    for (guint i = 0; i < candidates->len && fc_is_ok(self->diagnostics); i++) {
        const fc_point *point = fc_study_point(candidates, i);
        const fc_algorithm *replaced = replaced_at(self, point);
        if (replaced)
            note_fallback(self, replaced, point->result, i < named);
        /* If the user did not name it, its replacement is among the others already. */
        if (i < named || !replaced)
            add_algorithm(self, point, (fc_lesson_algorithm){.is_named = i < named});
    }
}

void fc_lesson_add_replaced(fc_lesson *self, const fc_value *sizes)
{
    for (size_t i = 0; i < json_array_size(self->fallbacks) && fc_is_ok(self->diagnostics); i++) {
        g_autoptr(fc_value) name = fc_value_scalar(
            fc_json_get_text(json_array_get(self->fallbacks, i), "requested"), FC_NOWHERE);
        g_autoptr(fc_study) trials = fc_study_new();
        add_points_quietly(self, trials, name, sizes, 0);
        for (guint j = 0; j < trials->len && fc_is_ok(self->diagnostics); j++)
            if (!replaced_at(self, fc_study_point(trials, j)))
                add_algorithm(self, fc_study_point(trials, j),
                              (fc_lesson_algorithm){.is_replaced = true});
    }
}

/* An algorithm that ran as a fallback is compared under its own name, with the radix that it had.
 */
static void add_compared_point(fc_lesson *self, guint index, const fc_value *size)
{
    const fc_point *first = fc_study_point(self->study, index);
    const fc_method *method = &fc_lesson_algorithm_at(self, index)->plan->method;
    bool is_fallback = replaced_at(self, first);
    g_autoptr(fc_value) name = is_fallback ? fc_value_scalar(method->algorithm->name, FC_NOWHERE)
                                           : fc_value_ref(requested_name(first));
    add_points_quietly(self, self->study, name, size,
                       is_fallback && method->algorithm->uses & FC_USES_RADIX ? method->radix : 0);
}

void fc_lesson_add_compared_sizes(fc_lesson *self, const fc_value *sizes)
{
    guint first = self->study->len;
    for (guint i = 0; i < fc_value_count(sizes); i++)
        for (guint j = 0; j < self->algorithms->len && fc_is_ok(self->diagnostics); j++)
            add_compared_point(self, j, fc_value_item(sizes, i));
    for (guint i = first; i < self->study->len; i++)
        fc_study_point(self->study, i)->watches = FC_WATCH_CAUSES;
}
