/* Simulates trials with given values of parameters. */
#include "validate/calibrate/objective.h"

struct fc_objective {
    fc_diagnostics *diagnostics;
    const fc_trials *trials;
    const GArray *parameters;
    int jobs;
    guint *first_alike; /* for each trial, the first that has the same platform */
};

static const char *const units[] = {"s", "s", "B/s", "", ""};

/* NCCL's choice does not depend on what is fitted, and takes longer than most of these runs. */
static void pin_choice(fc_point *point)
{
    const char *protocol = fc_json_get_text(point->result, "protocol");
    if (!protocol)
        return;
    fc_value_set_text(&point->scenario, "workload.algorithm",
                      fc_json_get_text(point->result, "algorithm"), FC_NOWHERE);
    fc_value_set_text(&point->scenario, "workload.protocol", protocol, FC_NOWHERE);
}

fc_objective *fc_objective_new(fc_diagnostics *diagnostics, const fc_trials *trials,
                               const GArray *parameters)
{
    fc_objective *self = g_new(fc_objective, 1);
    *self = (fc_objective){diagnostics, trials, parameters, trials->jobs,
                           g_new0(guint, trials->trials->len)};
    g_autofree char *last = NULL;
    for (guint i = 0; i < trials->trials->len; i++) {
        const fc_value *platform = fc_trials_point(trials, i)->platform;
        pin_choice(fc_trials_point(trials, i));
        self->first_alike[i] = i ? self->first_alike[i - 1] : 0;
        if (i && platform == fc_trials_point(trials, i - 1)->platform)
            continue;
        char *text = fc_value_text(platform);
        if (g_strcmp0(text, last))
            self->first_alike[i] = i;
        g_free(last);
        last = text;
    }
    return self;
}

void fc_objective_free(fc_objective *self)
{
    g_free(self->first_alike);
    g_free(self);
}

static bool is_in_scope(fc_scope scope, const json_t *result)
{
    uint64_t bytes = (uint64_t)fc_json_get_number(result, "bytes");
    return bytes >= scope.from_bytes && (!scope.below_bytes || bytes < scope.below_bytes) &&
           (!scope.algorithm ||
            !g_strcmp0(scope.algorithm, fc_json_get_text(result, "algorithm"))) &&
           (!scope.protocol || !g_strcmp0(scope.protocol, fc_json_get_text(result, "protocol")));
}

static fc_platform *platform_with(const fc_objective *self, const fc_value *base,
                                  const double *logarithms)
{
    g_autoptr(fc_value) tree = fc_value_ref(base);
    for (guint i = 0; i < self->parameters->len; i++) {
        const fc_parameter *parameter = &g_array_index(self->parameters, fc_parameter, i);
        double value = MIN(exp(logarithms[i]), parameter->most > 0 ? parameter->most : INFINITY);
        g_autofree char *text =
            g_strconcat(fc_format_exact(value).text, units[parameter->unit], NULL);
        fc_value_set_text(&tree, parameter->key, text, FC_NOWHERE);
    }
    g_auto(fc_diagnostics) quiet = {0};
    fc_platform *platform = fc_platform_read(&quiet, tree);
    fc_diagnostics_take_error(self->diagnostics, &quiet);
    return platform;
}

static double predict(fc_diagnostics *diagnostics, const fc_platform *platform,
                      const fc_point *point, const char *key)
{
    g_autoptr(json_t) result = json_copy(point->result);
    if (strcmp(key, "time_s") != 0) {
        int ranks = (int)fc_json_get_number(result, "ranks");
        g_autoptr(fc_placement) placement =
            fc_placement_read(diagnostics, point->scenario, platform, ranks, point->seed);
        point->kind->describe(
            diagnostics, fc_value_get(point->scenario, "workload"),
            &(fc_environment){.platform = platform, .placement = placement, .seed = point->seed},
            result);
        return fc_json_get_number(result, key);
    }
    g_autoptr(json_t) measured = fc_run_for_fit(diagnostics, platform, point->scenario);
    if (measured && json_object_update(result, measured) == 0 && point->kind->conclude)
        point->kind->conclude(result, NULL);
    return fc_json_get_number(result, key);
}

/* One trial, for any thread to run. */
typedef struct {
    const fc_objective *objective;
    const fc_platform *platform;
    guint index;
    double *error;
    fc_diagnostics diagnostics;
} task;

static void run_task(void *data, void *unused G_GNUC_UNUSED)
{
    task *self = data;
    const fc_trial *trial = fc_trials_at(self->objective->trials, self->index);
    double predicted_s = predict(&self->diagnostics, self->platform,
                                 fc_trials_point(self->objective->trials, self->index), trial->key);
    *self->error = log(MAX(predicted_s, 1 / FC_TICKS_PER_S) / trial->sample.time_s);
}

static void free_platform(void *platform)
{
    fc_platform_free(platform);
}

void fc_objective_errors(const fc_objective *self, const double *logarithms,
                         const fc_parameter *changed, double *errors)
{
    guint count = self->trials->trials->len;
    g_autofree task *tasks = g_new0(task, count);
    g_autoptr(GPtrArray) platforms = g_ptr_array_new_full(count, free_platform);
    g_ptr_array_set_size(platforms, (int)count);
    GThreadPool *pool = g_thread_pool_new(run_task, NULL, self->jobs, FALSE, NULL);
    /* The largest sizes take longest, so they go first. */
    for (guint i = count; i-- > 0 && fc_is_ok(self->diagnostics);) {
        const fc_point *point = fc_trials_point(self->trials, i);
        if (changed && !is_in_scope(changed->scope, point->result))
            continue;
        void **platform = &platforms->pdata[self->first_alike[i]];
        *platform = *platform ? *platform : platform_with(self, point->platform, logarithms);
        tasks[i] = (task){self, *platform, i, &errors[i], {0}};
        if (*platform)
            g_thread_pool_push(pool, &tasks[i], NULL);
    }
    g_thread_pool_free(pool, FALSE, TRUE);
    for (guint i = 0; i < count; i++) {
        fc_diagnostics_take_error(self->diagnostics, &tasks[i].diagnostics);
        fc_diagnostics_clear(&tasks[i].diagnostics);
    }
}
