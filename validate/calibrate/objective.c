/* Simulates a fit's trials for one vector of parameters after another.
 *
 * Each parameter is a number that is placed into the trials' platforms once, under its key. Trying
 * a vector only overwrites those numbers. A platform is read again only if they belong to its links
 * or nodes, whose other fields are derived from them. */
#include "validate/calibrate/objective.h"

#include "sim/run/limits.h"

struct fc_objective {
    int threads; /* 0 until the first simulation */
    fc_diagnostics *diagnostics;
    const fc_trials *trials;
    const GArray *parameters;
    GPtrArray *numbers; /* of fc_value, one for each parameter */
    GPtrArray *trees;   /* of fc_value: the different platforms of the trials, with those numbers */
    guint *tree_of;     /* for each trial, its index in `trees` */
    GPtrArray *platforms; /* of fc_platform, read from each of `trees`; NULL until one is needed */
    bool varies_hardware;
};

/* NCCL's choice does not depend on what is fitted, and making it takes longer than most of these
 * simulations. So the choice that was made for the trial is forced. */
static void pin_choice(fc_point *point)
{
    const char *protocol = fc_json_get_text(point->result, "protocol");
    if (!protocol)
        return;
    fc_value_set_text(&point->scenario, "workload.algorithm",
                      fc_json_get_text(point->result, "algorithm"), FC_NOWHERE);
    fc_value_set_text(&point->scenario, "workload.protocol", protocol, FC_NOWHERE);
}

static fc_value *with_numbers(const fc_objective *self, const fc_value *platform)
{
    fc_value *tree = fc_value_ref(platform);
    for (guint i = 0; i < self->parameters->len; i++)
        fc_value_set(&tree, g_array_index(self->parameters, fc_parameter, i).key,
                     self->numbers->pdata[i]);
    return tree;
}

/* Each curve has its own copy of the platform, which mostly equals that of the curve before. */
static bool is_same_platform(const fc_value *one, const fc_value *other)
{
    if (one == other)
        return true;
    g_autofree char *one_text = fc_value_text(one), *other_text = fc_value_text(other);
    return strcmp(one_text, other_text) == 0;
}

static void free_platform(void *platform)
{
    fc_platform_free(platform);
}

/* NCCL's costs and the training profiles stay trees in a platform, and each simulation looks them
 * up. All other parameters are turned into its links and nodes when it is read. */
static bool is_hardware(const fc_parameter *parameter)
{
    return !g_str_has_prefix(parameter->key, "nccl.") &&
           !g_str_has_prefix(parameter->key, "training.");
}

fc_objective *fc_objective_new(fc_diagnostics *diagnostics, const fc_trials *trials,
                               const GArray *parameters)
{
    fc_objective *self = g_new(fc_objective, 1);
    *self = (fc_objective){.diagnostics = diagnostics,
                           .trials = trials,
                           .parameters = parameters,
                           .numbers = g_ptr_array_new_with_free_func(fc_value_unref),
                           .trees = g_ptr_array_new_with_free_func(fc_value_unref),
                           .tree_of = g_new(guint, trials->trials->len),
                           .platforms = g_ptr_array_new_with_free_func(free_platform)};
    for (guint i = 0; i < parameters->len; i++) {
        g_ptr_array_add(self->numbers, fc_value_number(0));
        self->varies_hardware |= is_hardware(&g_array_index(parameters, fc_parameter, i));
    }
    for (guint i = 0; i < trials->trials->len; i++) {
        fc_point *point = fc_trials_point(trials, i);
        pin_choice(point);
        fc_run_warn_of_fit_solver(diagnostics, point->scenario);
        if (i == 0 || !is_same_platform(point->platform, fc_trials_point(trials, i - 1)->platform))
            g_ptr_array_add(self->trees, with_numbers(self, point->platform));
        self->tree_of[i] = self->trees->len - 1;
    }
    return self;
}

void fc_objective_free(fc_objective *self)
{
    g_ptr_array_unref(self->numbers);
    g_ptr_array_unref(self->trees);
    g_ptr_array_unref(self->platforms);
    g_free(self->tree_of);
    g_free(self);
}

bool fc_scope_holds(fc_scope scope, const json_t *result)
{
    uint64_t bytes = (uint64_t)fc_json_get_number(result, "bytes");
    return (!scope.spans_nodes || fc_json_get_number(result, "nodes") > 1) &&
           bytes >= scope.from_bytes && (!scope.below_bytes || bytes < scope.below_bytes) &&
           (!scope.algorithm ||
            !g_strcmp0(scope.algorithm, fc_json_get_text(result, "algorithm"))) &&
           (!scope.protocol || !g_strcmp0(scope.protocol, fc_json_get_text(result, "protocol")));
}

/* The trees are private to the objective, and no simulation is running, so they may be changed. */
static void set_numbers(fc_objective *self, const double *logarithms)
{
    for (guint i = 0; i < self->parameters->len; i++) {
        double most = g_array_index(self->parameters, fc_parameter, i).most;
        fc_value *number = self->numbers->pdata[i];
        number->number = MIN(exp(logarithms[i]), most > 0 ? most : INFINITY);
    }
    if (self->varies_hardware)
        g_ptr_array_set_size(self->platforms, 0);
    g_ptr_array_set_size(self->platforms, (int)self->trees->len);
}

/* The platform's warnings were given when the trials were made. NULL after an error. */
static const fc_platform *platform_of(fc_objective *self, guint trial)
{
    guint tree = self->tree_of[trial];
    if (!self->platforms->pdata[tree]) {
        g_auto(fc_diagnostics) quiet = {0};
        self->platforms->pdata[tree] = fc_platform_read(&quiet, self->trees->pdata[tree]);
        fc_diagnostics_take_error(self->diagnostics, &quiet);
    }
    return self->platforms->pdata[tree];
}

/* Any `key` but the time is an overhead of the link, which describing the workload gives without a
 * simulation. */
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
} evaluation;

static void evaluate(void *data, void *unused G_GNUC_UNUSED)
{
    evaluation *self = data;
    const fc_trial *trial = fc_trials_at(self->objective->trials, self->index);
    double predicted_s = predict(&self->diagnostics, self->platform,
                                 fc_trials_point(self->objective->trials, self->index), trial->key);
    *self->error = log(MAX(predicted_s, 1 / FC_TICKS_PER_S) / trial->sample.time_s);
}

/* No more threads than memory holds of the largest trial. */
static int count_threads(fc_objective *self)
{
    double most_bytes = 1;
    guint count = self->trials->threads > 1 ? self->trials->trials->len : 0;
    for (guint i = 0; i < count && fc_is_ok(self->diagnostics); i++) {
        const fc_platform *platform = platform_of(self, i);
        fc_estimate estimate;
        if (platform && fc_estimate_scenario(platform, fc_trials_point(self->trials, i)->scenario,
                                             true, &estimate))
            most_bytes = MAX(most_bytes, estimate.bytes);
    }
    fc_run_options options = fc_run_options_read(
        self->diagnostics, count ? fc_trials_point(self->trials, 0)->scenario : NULL);
    double bytes = MIN(fc_run_shared_bytes(&options), fc_run_limits_of(&options).bytes);
    return (int)CLAMP(bytes / most_bytes, 1, self->trials->threads);
}

void fc_objective_simulate(fc_objective *self, const double *logarithms, const bool *is_wanted,
                           double *errors)
{
    guint count = self->trials->trials->len;
    set_numbers(self, logarithms);
    g_autofree evaluation *evaluations = g_new0(evaluation, count);
    if (self->threads == 0)
        self->threads = count_threads(self);
    GThreadPool *pool = g_thread_pool_new(evaluate, NULL, self->threads, FALSE, NULL);
    /* The largest sizes take longest, so they go first. */
    for (guint i = count; i-- > 0 && fc_is_ok(self->diagnostics);) {
        if (!is_wanted[i])
            continue;
        evaluations[i] = (evaluation){self, platform_of(self, i), i, &errors[i], {0}};
        if (evaluations[i].platform)
            g_thread_pool_push(pool, &evaluations[i], NULL);
    }
    g_thread_pool_free(pool, FALSE, TRUE);
    for (guint i = 0; i < count; i++) {
        fc_diagnostics_take_error(self->diagnostics, &evaluations[i].diagnostics);
        fc_diagnostics_clear(&evaluations[i].diagnostics);
    }
}

void fc_objective_errors(fc_objective *self, const double *logarithms, const fc_parameter *changed,
                         double *errors)
{
    g_autofree bool *is_wanted = g_new0(bool, self->trials->trials->len);
    for (guint i = 0; i < self->trials->trials->len; i++)
        is_wanted[i] =
            !changed || fc_scope_holds(changed->scope, fc_trials_point(self->trials, i)->result);
    fc_objective_simulate(self, logarithms, is_wanted, errors);
}
