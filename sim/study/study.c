/* Expands a scenario's lists into points, and checks every one before any is simulated. */
#include "sim/study/study.h"

#include "base/limits.h"
#include "base/names.h"
#include "sim/study/scenario.h"

/* The state while one case is expanded into points. */
typedef struct {
    fc_diagnostics *diagnostics;
    fc_study *study;
    fc_case *one;
    const fc_platform *platform;
    const fc_workload_kind *kind;
    fc_run_options options;
    size_t
        rank_counts_left; /* in this case and the later ones, to estimate the size of the study */
} expansion;

static void clear_point(void *element)
{
    fc_point *point = element;
    fc_value_unref(point->platform);
    fc_value_unref(point->scenario);
    fc_value_unref(point->settings);
    fc_value_unref(point->overrides);
    json_decref(point->result);
    json_decref(point->choices);
}

fc_study *fc_study_new(void)
{
    fc_study *study = g_array_new(FALSE, FALSE, sizeof(fc_point));
    g_array_set_clear_func(study, clear_point);
    return study;
}

fc_point fc_point_vary(const fc_point *point, const fc_value *platform, const fc_value *scenario)
{
    fc_point varied = {fc_value_ref(platform),
                       fc_value_ref(scenario ? scenario : point->scenario),
                       point->kind,
                       point->seed,
                       point->repeat,
                       json_deep_copy(point->result),
                       .wants_only_time = true};
    json_object_del(varied.result, "time_s");
    return varied;
}

json_t *fc_study_results(const fc_study *study)
{
    json_t *results = json_array();
    for (guint i = 0; i < study->len; i++)
        if (fc_point_is_finished(fc_study_point(study, i)))
            json_array_append(results, fc_study_point(study, i)->result);
    return results;
}

char *fc_point_name(const fc_point *point)
{
    GString *name = g_string_new(NULL);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(point->choices, key, value)
    {
        const char *last = fc_name_last_word(key);
        bool is_plain = fc_name_index(key, "variant platform label") >= 0;
        g_string_append_printf(name, "%s%s%s%s", name->len ? ", " : "", is_plain ? "" : last,
                               is_plain ? "" : "=", json_string_value(value));
    }
    if (name->len == 0)
        g_string_append(name, fc_json_get_text(point->result, "platform"));
    return g_string_free(name, FALSE);
}

static bool depends_on_seed(const expansion *self)
{
    const fc_platform *platform = self->platform;
    const fc_value *placement = fc_value_get(self->one->scenario, "placement");
    bool has_hashed_routes = platform->routing == FC_ROUTING_ECMP ||
                             fc_routing_divides(platform->routing, platform->topology);
    const fc_value *workload = fc_value_get(self->one->scenario, "workload");
    bool has_random_workload = self->kind->depends_on_seed && self->kind->depends_on_seed(workload);
    bool has_seeded_arbitration = self->options.link_model->needs_real_paths;
    return has_seeded_arbitration || has_hashed_routes || has_random_workload ||
           fc_noise_is_on(&platform->noise) ||
           (placement && placement->text && fc_name_equal(placement->text, "random"));
}

static fc_point_links links_of(const fc_platform *platform)
{
    const fc_link *internal = platform->node.internal;
    return (fc_point_links){platform->node.nics * fc_link_wire_rate(platform->link),
                            platform->link->is_built_in, internal && internal->is_built_in,
                            platform->node.device_buffers};
}

static void add_point(const expansion *self, const fc_value *scenario, const fc_value *workload,
                      const fc_environment *environment)
{
    fc_point point = {fc_value_ref(self->one->platform),
                      fc_value_ref(scenario),
                      self->kind,
                      self->options.seed,
                      self->options.repeat,
                      json_pack("{soss}", "platform", fc_json_text(self->platform->name),
                                "workload", self->kind->name),
                      .choices = json_object(),
                      .settings = fc_value_ref(self->one->settings),
                      .overrides = fc_value_ref(self->one->overrides),
                      .links = links_of(self->platform)};
    fc_value_set(&point.scenario, "workload", workload);
    self->kind->describe(self->diagnostics, workload, environment, point.result);
    const fc_link_model *model = self->options.link_model;
    json_object_update_new(
        point.result,
        json_pack("{sisissss*sfsisssO}", "ranks", environment->placement->ranks, "nodes",
                  environment->placement->nodes, "link_model", model->name, "solver",
                  fc_link_model_on(model, self->platform)->has_solver ? self->options.solver_name
                                                                      : NULL,
                  "tolerance", self->options.tolerance, "seed", point.seed, "method",
                  self->options.timing.name, "parameters", self->one->parameters));
    if (self->platform->node.domain_size > 1)
        json_object_set_new(
            point.result, "domains",
            json_integer(fc_placement_count_domains(environment->placement, self->platform)));
    if (depends_on_seed(self))
        json_object_set_new(point.result, "depends_on_seed", json_true());
    json_object_update(point.result, self->platform->cost);
    g_array_append_val(self->study, point);
}

/* Adds the points for one value of `ranks`, and returns that value. */
static int add_ranks(const expansion *self, const fc_value *ranks)
{
    fc_diagnostics *diagnostics = self->diagnostics;
    g_autoptr(fc_value) scenario = fc_value_ref(self->one->scenario);
    fc_value_set(&scenario, "ranks", ranks);
    int count = fc_read_int(diagnostics, scenario, "ranks", 1, FC_MAX_RANKS, 1);
    g_autoptr(fc_placement) placement =
        fc_placement_read(diagnostics, scenario, self->platform, count, self->options.seed);
    if (!placement)
        return count;
    fc_environment environment = {
        .platform = self->platform, .placement = placement, .seed = self->options.seed};
    const fc_value *workload = fc_value_get(scenario, "workload");
    g_autoptr(GPtrArray) workloads = g_ptr_array_new_with_free_func(fc_value_unref);
    if (self->kind->expand)
        self->kind->expand(diagnostics, workload, &environment, workloads);
    else
        g_ptr_array_add(workloads, fc_value_ref(workload));
    if (self->study->len +
            (double)workloads->len * (double)self->rank_counts_left * self->options.repeat >
        FC_MAX_POINTS)
        fc_fail(diagnostics, scenario->at, "the sweep is above the limit of a million points");
    for (guint i = 0; i < workloads->len && fc_is_ok(diagnostics); i++)
        add_point(self, scenario, workloads->pdata[i], &environment);
    return count;
}

static void warn_of_needless_iterations(const expansion *self)
{
    if (self->options.timing.pacing == FC_COMMON_START &&
        !json_object_get(self->one->parameters, "method"))
        fc_read_unused(self->diagnostics, self->one->scenario, "iterations",
                       "unless the method is that of a benchmark");
}

static void warn_of_needless_repeats(const expansion *self)
{
    if (self->options.repeat > 1 && !depends_on_seed(self))
        fc_read_unused(self->diagnostics, self->one->scenario, "repeat",
                       "without noise, hashed routes, skewed blocks or a random placement");
}

/* NULL when the point's scenario or workload has no such key. The caller frees it. */
static char *text_of_key(const fc_point *point, const char *key)
{
    const fc_value *value = strcmp(key, "ranks")
                                ? fc_value_get(fc_value_get(point->scenario, "workload"), key)
                                : fc_value_get(point->scenario, key);
    return value ? fc_value_text(value) : NULL;
}

/* Adds a key to the choices of the points from `first` on, if they differ in it. */
static void note_choice(const fc_study *study, guint first, const char *key)
{
    g_autofree char *usual = text_of_key(fc_study_point(study, first), key);
    bool differs = false;
    for (guint i = first + 1; i < study->len && !differs; i++) {
        g_autofree char *own = text_of_key(fc_study_point(study, i), key);
        differs = g_strcmp0(own, usual) != 0;
    }
    for (guint i = first; i < study->len && differs; i++) {
        g_autofree char *own = text_of_key(fc_study_point(study, i), key);
        json_object_set_new(fc_study_point(study, i)->choices, key, fc_json_text(own ? own : ""));
    }
}

/* The points from `first` on are those of one case. They share its choices, and add their own from
 * its series. */
static void note_choices(const fc_study *study, guint first, const fc_case *one)
{
    for (guint i = first; i < study->len; i++)
        json_object_update(fc_study_point(study, i)->choices, one->choices);
    note_choice(study, first, "ranks");
    const char *label_key = fc_study_point(study, first)->kind->label_key;
    if (label_key && json_object_get(fc_study_point(study, first)->result, label_key)) {
        for (guint i = first; i < study->len; i++)
            json_object_set(fc_study_point(study, i)->choices, "label",
                            json_object_get(fc_study_point(study, i)->result, label_key));
        return;
    }
    const fc_value *workload = fc_value_get(fc_study_point(study, first)->scenario, "workload");
    for (guint i = 0; workload->keys && i < fc_value_count(workload); i++)
        note_choice(study, first, fc_value_key(workload, i)->text);
}

static void add_rank_counts(expansion *self, size_t cases_left)
{
    fc_diagnostics *diagnostics = self->diagnostics;
    fc_value **scenario = &self->one->scenario;
    if (!fc_value_get(*scenario, "ranks")) {
        int room = fc_placement_room(diagnostics, *scenario, self->platform);
        fc_value_set_text(scenario, "ranks", fc_format_exact(room).text, (*scenario)->at);
    }
    g_autoptr(fc_value) counts =
        fc_series_read(diagnostics, fc_value_get(*scenario, "ranks"), fc_parse_number);
    int most_ranks = 0;
    for (guint i = 0; i < fc_value_count(counts) && fc_is_ok(diagnostics); i++) {
        self->rank_counts_left = cases_left * fc_value_count(counts) - i;
        int ranks = add_ranks(self, fc_value_item(counts, i));
        most_ranks = MAX(most_ranks, ranks);
    }
    if (fc_is_ok(diagnostics))
        fc_placement_warn_of_idle_hosts(diagnostics, *scenario, self->platform, most_ranks);
}

static void add_case(fc_diagnostics *diagnostics, fc_study *study, fc_case *one, size_t cases_left)
{
    g_autoptr(fc_platform) platform = fc_platform_read(diagnostics, one->platform);
    const fc_value *workload = fc_value_get(one->scenario, "workload");
    if (!workload)
        fc_fail(diagnostics, one->scenario->at,
                "nothing to run; give a scenario with a workload, "
                "--collective, --model or --replay");
    expansion self = {diagnostics,
                      study,
                      one,
                      platform,
                      fc_workload_read_kind(diagnostics, workload),
                      fc_run_options_read(diagnostics, one->scenario),
                      0};
    if (!platform || !self.kind || !fc_is_ok(diagnostics))
        return;
    if (self.kind->times_itself && self.options.timing.pacing != FC_COMMON_START)
        fc_fail(diagnostics, fc_value_get(one->scenario, "method")->at,
                "a benchmark's method cannot time a workload of kind %s; leave it out",
                self.kind->name);
    warn_of_needless_repeats(&self);
    warn_of_needless_iterations(&self);
    if (self.kind->imply)
        self.kind->imply(diagnostics, platform, &one->scenario);
    add_rank_counts(&self, cases_left);
}

static void review(fc_diagnostics *diagnostics, const fc_study *study, guint first)
{
    for (const fc_workload_kind *const *kind = fc_workload_kinds; *kind; kind++) {
        g_autoptr(json_t) results = json_array();
        for (guint i = first; (*kind)->review && i < study->len; i++)
            if (fc_study_point(study, i)->kind == *kind)
                json_array_append(results, fc_study_point(study, i)->result);
        if ((*kind)->review && json_array_size(results) > 1)
            (*kind)->review(diagnostics, results);
    }
}

void fc_study_add(fc_diagnostics *diagnostics, fc_study *study, const fc_value *scenario,
                  const fc_value *settings, const fc_value *varied)
{
    g_autoptr(fc_cases) cases = fc_cases_new(diagnostics, scenario, settings, varied);
    guint first = study->len;
    for (size_t i = 0; cases && i < fc_cases_count(cases) && fc_is_ok(diagnostics); i++) {
        g_auto(fc_case) one = fc_cases_get(diagnostics, cases, i);
        guint own = study->len;
        if (one.platform)
            add_case(diagnostics, study, &one, fc_cases_count(cases) - i);
        if (study->len > own)
            note_choices(study, own, &one);
    }
    review(diagnostics, study, first);
}
