/* Chooses the algorithms of a lesson, and adds their runs to its study.
 *
 * An MPI library may run another algorithm than the one that was asked for, at some sizes only. An
 * entrant is therefore always the algorithm that really ran, and each fallback is noted beside it.
 */
#include "models/collective/registry.h"
#include "sim/analysis/explain/explain.h"
#include "sim/analysis/teach/class.h"
#include "sim/study/settings.h"

static const fc_value *requested_name(const fc_point *point)
{
    return fc_value_get(fc_value_get(point->scenario, "workload"), "algorithm");
}

/* The built-in algorithm that a point asked for, if the library runs another instead. */
static const fc_algorithm *replaced_at(const fc_class *self, const fc_point *point)
{
    const fc_algorithm *requested = fc_algorithm_find(fc_collective_id_of(self->request.collective),
                                                      requested_name(point)->text, false);
    bool is_replaced = requested && json_object_get(point->result, "fallback") &&
                       strcmp(requested->name, fc_json_get_text(point->result, "algorithm")) != 0;
    return is_replaced ? requested : NULL;
}

fc_plan *fc_class_plan(const fc_class *self, const fc_point *point)
{
    g_auto(fc_diagnostics) quiet = {0}; /* the study has given its warnings */
    fc_plan *plan =
        fc_plan_read(&quiet, fc_value_get(point->scenario, "workload"), self->platform,
                     self->placement->locations, NULL, self->placement->ranks, point->seed);
    fc_diagnostics_take_error(self->diagnostics, &quiet);
    return plan;
}

/* `algorithms` may be a list. A `radix` of 0 leaves the user's or the algorithm's own. */
static void add_points(const fc_class *self, fc_diagnostics *diagnostics, fc_study *study,
                       const fc_value *algorithms, const fc_value *size, int radix)
{
    g_autoptr(fc_value) settings = fc_value_ref(self->request.settings);
    fc_settings_put(&settings, "workload.algorithm", algorithms);
    if (self->request.collective->size != FC_SIZE_NONE)
        fc_settings_put(&settings, "workload.size", size);
    g_autoptr(fc_value) fixed = fc_value_scalar(fc_format_exact(radix).text, FC_NOWHERE);
    if (radix)
        fc_settings_put(&settings, "workload.radix", fixed);
    fc_study_add(diagnostics, study, self->stage, settings, NULL);
}

/* The worker reads a point again, and would warn of a parameter that is meant for another
 * algorithm. After a fallback the parameters stay, since they may be its cause. */
static void drop_unused_parameters(const fc_class *self, fc_point *point)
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
static void add_points_quietly(const fc_class *self, fc_study *study, const fc_value *algorithms,
                               const fc_value *size, int radix)
{
    g_auto(fc_diagnostics) quiet = {0};
    guint first = study->len;
    add_points(self, &quiet, study, algorithms, size, radix);
    for (guint i = first; i < study->len && fc_is_ok(&quiet); i++)
        drop_unused_parameters(self, fc_study_point(study, i));
    fc_diagnostics_take_error(self->diagnostics, &quiet);
}

static bool has_entered(const fc_class *self, const char *algorithm)
{
    for (guint i = 0; i < self->entrants->len; i++)
        if (strcmp(fc_class_entrant(self, i)->plan->method.algorithm->name, algorithm) == 0)
            return true;
    return false;
}

static void admit(fc_class *self, const fc_point *point, fc_entrant one)
{
    const char *algorithm = fc_json_get_text(point->result, "algorithm");
    if (has_entered(self, algorithm)) {
        if (one.is_named)
            fc_warn(self->diagnostics, FC_NOWHERE, "two of the names mean %s here", algorithm);
        return;
    }
    bool is_filmed = self->request.is_filmed && !one.is_replaced;
    if (fc_point_can_be_explained(self->diagnostics, point))
        one.plan = fc_class_plan(self, point);
    one.story =
        one.plan ? fc_story_new(self->diagnostics, one.plan, one.is_named || is_filmed) : NULL;
    g_array_append_val(self->entrants, one);
    fc_point own = fc_point_vary(point, point->platform, NULL);
    own.watches =
        FC_WATCH_CAUSES | (is_filmed && one.story && one.story->moves ? FC_WATCH_TIMELINE : 0);
    g_array_append_val(self->study, own);
}

static void note_fallback(const fc_class *self, const fc_algorithm *requested, const json_t *result,
                          bool is_named)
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

void fc_class_find_entrants(fc_class *self, const fc_value *size, bool has_rivals)
{
    g_autoptr(fc_study) candidates = fc_study_new();
    g_autoptr(fc_value) all = fc_value_scalar("all", FC_NOWHERE);
    if (fc_value_count(self->request.names))
        add_points(self, self->diagnostics, candidates, self->request.names, size, 0);
    guint named = candidates->len;
    if (has_rivals)
        add_points_quietly(self, candidates, all, size, 0);
    for (guint i = 0; i < candidates->len && fc_is_ok(self->diagnostics); i++) {
        const fc_point *point = fc_study_point(candidates, i);
        const fc_algorithm *replaced = replaced_at(self, point);
        if (replaced)
            note_fallback(self, replaced, point->result, i < named);
        /* What stands in for a rival is one of the rivals itself. */
        if (i < named || !replaced)
            admit(self, point, (fc_entrant){.is_named = i < named});
    }
}

void fc_class_admit_replaced(fc_class *self, const fc_value *sizes)
{
    for (size_t i = 0; i < json_array_size(self->fallbacks) && fc_is_ok(self->diagnostics); i++) {
        g_autoptr(fc_value) name = fc_value_scalar(
            fc_json_get_text(json_array_get(self->fallbacks, i), "requested"), FC_NOWHERE);
        g_autoptr(fc_study) trials = fc_study_new();
        add_points_quietly(self, trials, name, sizes, 0);
        for (guint j = 0; j < trials->len && fc_is_ok(self->diagnostics); j++)
            if (!replaced_at(self, fc_study_point(trials, j)))
                admit(self, fc_study_point(trials, j), (fc_entrant){.is_replaced = true});
    }
}

/* An entrant that came in by a fallback is compared under its own name, with the radix it had. */
static void add_compared_point(fc_class *self, guint index, const fc_value *size)
{
    const fc_point *first = fc_study_point(self->study, index);
    const fc_method *method = &fc_class_entrant(self, index)->plan->method;
    bool stands_in = replaced_at(self, first);
    g_autoptr(fc_value) name = stands_in ? fc_value_scalar(method->algorithm->name, FC_NOWHERE)
                                         : fc_value_ref(requested_name(first));
    add_points_quietly(self, self->study, name, size,
                       stands_in && method->algorithm->uses & FC_USES_RADIX ? method->radix : 0);
}

void fc_class_add_compared_sizes(fc_class *self, const fc_value *sizes)
{
    guint first = self->study->len;
    for (guint i = 0; i < fc_value_count(sizes); i++)
        for (guint j = 0; j < self->entrants->len && fc_is_ok(self->diagnostics); j++)
            add_compared_point(self, j, fc_value_item(sizes, i));
    for (guint i = first; i < self->study->len; i++)
        fc_study_point(self->study, i)->watches = FC_WATCH_CAUSES;
}
