/* Fits the platform's training profiles to measured throughput. docs/calibration.md has the method.
 */
#include <gsl/gsl_fit.h>
#include <gsl/gsl_statistics_double.h>

#include "base/names.h"
#include "models/workload/training/exchange.h"
#include "models/workload/training/job/step.h"
#include "models/workload/training/profiles.h"
#include "sim/study/sweep.h"
#include "validate/calibrate/stage.h"

#define ASK_SHAPES "training runs on one node, with small and large layers and micro-batches"
#define ASK_ONE_NODE "nccl-tests on one node from 8 B up, on two GPUs and on all"
#define ASK_STAGES "Spark's start-up without a broadcast, on few executors and on many"
#define ASK_MODELS "the same stack on models with small tensors, and with some above 32 MiB"

enum { MOST_TRANSFORMER_RUNS = 32 };

/* The runs that one profile is fitted on: those that agree in some keys of a profile's `when`. */
typedef struct {
    fc_value *condition;
    GPtrArray *runs;
} family;

typedef bool run_test(const json_t *described);

typedef struct {
    fc_calibration *calibration;
    GPtrArray *runs;
    GHashTable *described; /* from each run's curve to its described result */
} fitter;

static const json_t *described(const fitter *self, const void *run)
{
    return g_hash_table_lookup(self->described, run);
}

static bool is_on_one_node(const json_t *run)
{
    bool has_server_nodes = fc_json_get_number(run, "servers") > 0 &&
                            !g_strcmp0(fc_json_get_text(run, "server_nodes"), "dedicated");
    return fc_json_get_number(run, "nodes") == 1 && !has_server_nodes;
}

static bool starts_up(const json_t *run)
{
    return json_object_get(run, "phase");
}

static bool calls_library(const json_t *run)
{
    return fc_name_index(fc_json_get_text(run, "pattern"), "allreduce transformer") >= 0;
}

static bool shows_network(const json_t *run)
{
    return !is_on_one_node(run) && calls_library(run) && !starts_up(run);
}

static bool shows_stack(const json_t *run)
{
    return starts_up(run) || (!is_on_one_node(run) && !calls_library(run));
}

static bool shows_device(const json_t *run)
{
    return is_on_one_node(run) && json_object_get(run, "layout") && !starts_up(run);
}

static bool shows_step(const json_t *run)
{
    return fc_json_get_number(run, "ranks") == 1 && is_on_one_node(run) &&
           !json_object_get(run, "layout") && !starts_up(run);
}

static bool shows_waiting(const json_t *run)
{
    return is_on_one_node(run) && !shows_step(run) && !shows_device(run) && !starts_up(run);
}

/* Only an allreduce without overlap shows the links inside a node. */
static bool shows_internal_link(const json_t *run)
{
    return shows_waiting(run) && json_is_false(json_object_get(run, "overlap")) &&
           calls_library(run);
}

static void free_family(void *memory)
{
    fc_value_unref(((family *)memory)->condition);
    g_ptr_array_unref(((family *)memory)->runs);
    g_free(memory);
}

static GPtrArray *families_of(const fitter *self, run_test *test, const char *keys)
{
    GPtrArray *families = g_ptr_array_new_with_free_func(free_family);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < self->runs->len; i++) {
        if (!test(described(self, self->runs->pdata[i])))
            continue;
        g_autoptr(fc_value) condition =
            fc_profile_condition(described(self, self->runs->pdata[i]), keys);
        char *name = fc_value_text(condition);
        family *own = g_hash_table_lookup(known, name);
        if (!own)
            g_ptr_array_add(families,
                            own = g_memdup2(&(family){fc_value_ref(condition), g_ptr_array_new()},
                                            sizeof *own));
        g_hash_table_replace(known, name, own);
        g_ptr_array_add(own->runs, self->runs->pdata[i]);
    }
    return families;
}

static GPtrArray *runs_that(const fitter *self, run_test *test)
{
    g_autoptr(GPtrArray) all = families_of(self, test, "");
    return all->len ? g_ptr_array_ref(((family *)all->pdata[0])->runs) : g_ptr_array_new();
}

/* Empties the profile of a condition, or adds one, and returns its number. */
static guint open_profile(fc_calibration *self, const fc_value *condition)
{
    const fc_value *old = fc_value_get(self->platform, "training");
    g_autofree char *name = fc_value_text(condition);
    g_autoptr(fc_value) profile = NULL;
    g_autoptr(fc_value) profiles = fc_value_new(FC_LIST, FC_NOWHERE);
    fc_value_set(&profile, "when", condition);
    guint number = fc_value_count(old);
    for (guint i = 0; i < fc_value_count(old); i++) {
        const fc_value *when = fc_value_get(fc_value_item(old, i), "when");
        g_autofree char *other = when ? fc_value_text(when) : NULL;
        number = g_strcmp0(name, other) ? number : i;
        fc_value_append(profiles, NULL,
                        fc_value_ref(number == i ? profile : fc_value_item(old, i)));
    }
    if (number == fc_value_count(old))
        fc_value_append(profiles, NULL, fc_value_ref(profile));
    fc_value_set(&self->platform, "training", profiles);
    return number;
}

static void set_found(fc_calibration *self, guint profile, const char *key, fc_unit unit,
                      double value, const char *origin)
{
    g_autoptr(GArray) one = fc_parameters_new();
    fc_parameters_add(one, (fc_parameter){.unit = unit, .value = value, .origin = origin},
                      "training.%u.set.%s", profile, key);
    if (value > 0)
        fc_calibration_adopt(self, one);
}

static void take_step_time(const fitter *self, const family *alike)
{
    g_auto(fc_trials) trials = fc_calibration_trials(self->calibration, alike->runs);
    g_autofree double *times_s = g_new0(double, alike->runs->len);
    for (guint i = 0; i < trials.trials->len; i++)
        times_s[i] = fc_trials_at(&trials, i)->sample.time_s;
    set_found(self->calibration, open_profile(self->calibration, alike->condition), "step_time",
              FC_IN_SECONDS, gsl_stats_median(times_s, 1, alike->runs->len),
              "measured on one rank");
}

static void fit_and_adopt(const fitter *self, fc_trials trials, GArray *parameters)
{
    fc_fit(self->calibration->diagnostics, &trials, parameters);
    fc_calibration_adopt(self->calibration, parameters);
    fc_trials_clear(&trials);
    g_array_unref(parameters);
}

/* Fits a device's two efficiencies and its launch time. An evenly spaced sample of the runs is
 * enough for three parameters. */
static void fit_device(const fitter *self, const family *alike, const fc_device *device)
{
    static const double USUAL_LAUNCH_S = 10e-6;
    if (device->fp32_flops + device->fp16_flops == 0) {
        fc_fail(self->calibration->diagnostics, ((const fc_curve *)alike->runs->pdata[0])->at,
                "a transformer's time follows from the device's figures; give the platform "
                "a nodes.device");
        return;
    }
    g_autoptr(GPtrArray) sample = g_ptr_array_new();
    guint count = MIN(alike->runs->len, MOST_TRANSFORMER_RUNS),
          profile = open_profile(self->calibration, alike->condition);
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(sample, alike->runs->pdata[(size_t)i * alike->runs->len / count]);
    GArray *parameters = fc_parameters_new();
    fc_parameters_add(
        parameters,
        (fc_parameter){
            .unit = FC_AS_SHARE, .value = device->efficiency, .most = 1, .advice = ASK_SHAPES},
        "training.%u.set.efficiency", profile);
    fc_parameters_add(parameters,
                      (fc_parameter){.unit = FC_AS_SHARE,
                                     .value = device->memory_efficiency,
                                     .most = 1,
                                     .advice = ASK_SHAPES},
                      "training.%u.set.memory_efficiency", profile);
    fc_parameters_add(
        parameters,
        (fc_parameter){.value = MAX(device->launch_s, USUAL_LAUNCH_S), .advice = ASK_SHAPES},
        "training.%u.set.launch", profile);
    g_auto(fc_trials) trials = fc_calibration_trials(self->calibration, sample);
    fc_fit_sparingly(self->calibration->diagnostics, &trials, parameters);
    fc_calibration_adopt(self->calibration, parameters);
    g_array_unref(parameters);
}

/* NVLink's rate is known, but not whether GPUs reach each other over PCIe or through the host.
 * NCCL's largest calls between nodes pass over the same links, and bound their rate from below. */
static void fit_internal_link(const fitter *self, const fc_platform *platform,
                              const GPtrArray *nccl_curves)
{
    g_autoptr(GPtrArray) runs = runs_that(self, shows_internal_link);
    if (runs->len == 0 || platform->library.kind != FC_NCCL ||
        !fc_name_equal(platform->node.internal->family, "pcie") ||
        fc_value_get(platform->library.nccl_costs, "internal_efficiency"))
        return;
    fc_trials trials = fc_calibration_trials(self->calibration, runs);
    g_auto(fc_diagnostics) quiet = {0};
    for (guint i = 0; i < nccl_curves->len; i++)
        fc_trials_add(&quiet, &trials, nccl_curves->pdata[i], self->calibration->platform,
                      self->calibration->settings, INFINITY);
    GArray *parameters = fc_parameters_new();
    fc_parameters_add(
        parameters,
        (fc_parameter){.unit = FC_AS_SHARE, .value = 1, .most = 1, .advice = ASK_ONE_NODE},
        "nccl.internal_efficiency");
    fit_and_adopt(self, trials, parameters);
}

/* What a step takes beyond its simulation is put down to `step_overhead`, a constant, and to
 * `step_spread`, the wait for the slowest of N workers. Both are fitted by least squares, and are
 * kept at zero or above. */
static void fit_waiting(const fitter *self, const family *alike)
{
    fc_calibration *calibration = self->calibration;
    guint profile = open_profile(calibration, alike->condition), count = alike->runs->len;
    g_auto(fc_trials) trials = fc_calibration_trials(calibration, alike->runs);
    if (fc_is_ok(calibration->diagnostics))
        fc_sweep_run(calibration->diagnostics, trials.study,
                     &(fc_sweep_options){.jobs = calibration->threads});
    if (!fc_is_ok(calibration->diagnostics))
        return;
    g_autofree double *waits_s = g_new(double, count), *rests_s = g_new(double, count);
    for (guint i = 0; i < count; i++) {
        const json_t *result = fc_trials_point(&trials, i)->result;
        if (!g_strcmp0(fc_json_get_text(result, "compute_from"), "device")) {
            fc_fail(calibration->diagnostics, fc_trials_at(&trials, i)->curve->at,
                    "this job's step on one rank is not known; add a row with ranks 1, or a "
                    "column step_time");
            return;
        }
        waits_s[i] = fc_json_get_number(result, "alone_s") *
                     fc_expected_maximum((int)fc_json_get_number(result, "ranks"));
        rests_s[i] = fc_trials_at(&trials, i)->sample.time_s - fc_json_get_number(result, "time_s");
    }
    double overhead_s = 0, spread = 0, unused = 0;
    if (gsl_stats_max(waits_s, 1, count) > gsl_stats_min(waits_s, 1, count))
        gsl_fit_linear(waits_s, 1, rests_s, 1, count, &overhead_s, &spread, &unused, &unused,
                       &unused, &unused);
    if (spread <= 0)
        overhead_s = gsl_stats_mean(rests_s, 1, count);
    else if (overhead_s < 0)
        gsl_fit_mul(waits_s, 1, rests_s, 1, count, &spread, &unused, &unused);
    set_found(calibration, profile, "step_overhead", FC_IN_SECONDS, overhead_s,
              "what one node's runs leave");
    set_found(calibration, profile, "step_spread", FC_AS_SHARE, spread,
              "what one node's runs leave");
}

static void solve_and_adopt(const fitter *self, const GPtrArray *runs, GArray *parameters)
{
    fc_diagnostics *diagnostics = self->calibration->diagnostics;
    g_auto(fc_trials) trials = fc_calibration_trials(self->calibration, runs);
    fc_parameter *one = fc_is_ok(diagnostics) ? &g_array_index(parameters, fc_parameter, 0) : NULL;
    if (one && fc_solve(diagnostics, &trials, parameters)) {
        one->origin = "solved from the runs between nodes";
        fc_calibration_adopt(self->calibration, parameters);
    } else if (one) {
        fc_fail(diagnostics, ((const fc_curve *)runs->pdata[0])->at,
                "no value of %s gives this run's time; check the platform's link, or fit on "
                "a run that communication dominates",
                one->key);
    }
    g_array_unref(parameters);
}

/* Runs between nodes determine one parameter of the network: the one that limits a long transfer.
 */
static void fit_network(const fitter *self, const fc_platform *platform)
{
    g_autoptr(GPtrArray) runs = runs_that(self, shows_network);
    if (runs->len == 0)
        return;
    const fc_link *link = platform->link;
    double per_byte = link->ranges[link->range_count - 1].overhead_s_per_byte;
    GArray *parameters = fc_parameters_new();
    if (link->over_sockets)
        fc_parameters_add(parameters,
                          (fc_parameter){.unit = FC_IN_SECONDS_PER_BYTE,
                                         .value = MAX(per_byte, 1 / link->bandwidth_Bps)},
                          "network.transport.overhead_per_byte");
    else if (platform->library.kind == FC_NCCL &&
             !fc_value_get(platform->library.nccl_costs, "network_efficiency"))
        fc_parameters_add(parameters, (fc_parameter){.unit = FC_AS_SHARE, .value = 1, .most = 1},
                          "nccl.network_efficiency");
    else
        fc_fail(self->calibration->diagnostics, ((const fc_curve *)runs->pdata[0])->at,
                "a run on several nodes can fit only the cost of sockets, or NCCL's "
                "efficiency where no log gives it; leave this row for testing");
    solve_and_adopt(self, runs, parameters);
}

static void fit_spark(const fitter *self, const GPtrArray *startups, guint profile)
{
    static const double USUAL_STAGE_S = 5e-3, USUAL_TASK_S = 5e-4;
    GArray *parameters = fc_parameters_new();
    fc_parameters_add(parameters, (fc_parameter){.value = USUAL_STAGE_S, .advice = ASK_STAGES},
                      "training.%u.set.spark.stage", profile);
    fc_parameters_add(parameters, (fc_parameter){.value = USUAL_TASK_S, .advice = ASK_STAGES},
                      "training.%u.set.spark.task", profile);
    fit_and_adopt(self, fc_calibration_trials(self->calibration, startups), parameters);
}

static guint count_models(const fitter *self, const GPtrArray *runs)
{
    g_autoptr(GHashTable) models = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < runs->len; i++)
        g_hash_table_add(models,
                         (char *)fc_json_get_text(described(self, runs->pdata[i]), "model"));
    return g_hash_table_size(models);
}

/* What a stack that sends its own messages spends on them. Only runs of several models tell the
 * costs of messages, of bytes and of large buffers apart. Otherwise all is put down to the bytes.
 */
static void fit_messages(const fitter *self, const GPtrArray *runs, guint profile,
                         const fc_link *link)
{
    static const double USUAL_MESSAGE_S = 50e-6, USUAL_S_PER_BYTE = 0.5e-9;
    enum { LEAST_MODELS = 4 };
    g_autofree char *costs = g_strdup_printf("training.%u.set.%s", profile,
                                             link->over_sockets ? "over_sockets" : "over_rdma");
    GArray *parameters = fc_parameters_new();
    fc_parameter per_byte = {.unit = FC_IN_SECONDS_PER_BYTE, .value = 1 / link->bandwidth_Bps};
    if (count_models(self, runs) < LEAST_MODELS) {
        fc_parameters_add(parameters, per_byte, "%s.overhead_per_byte", costs);
        solve_and_adopt(self, runs, parameters);
        return;
    }
    per_byte.value = USUAL_S_PER_BYTE;
    per_byte.advice = ASK_MODELS;
    fc_parameters_add(parameters, (fc_parameter){.value = USUAL_MESSAGE_S, .advice = ASK_MODELS},
                      "%s.overhead", costs);
    fc_parameters_add(parameters, per_byte, "%s.overhead_per_byte", costs);
    fc_parameters_add(parameters, per_byte, "%s.large_overhead_per_byte", costs);
    fit_and_adopt(self, fc_calibration_trials(self->calibration, runs), parameters);
}

/* A profile with a stack's costs turns the exchange's `typical_spark` off, so it has to state them.
 */
static void keep_typical_spark(const fitter *self, const family *alike, guint profile)
{
    fc_calibration *calibration = self->calibration;
    g_autoptr(fc_value) exchange = fc_exchange_apply(calibration->diagnostics, alike->condition);
    g_autoptr(fc_value) stated = fc_profiles_select(calibration->diagnostics,
                                                    fc_value_get(calibration->platform, "training"),
                                                    described(self, alike->runs->pdata[0]));
    g_autofree char *key = g_strdup_printf("training.%u.set.spark", profile);
    if (fc_value_get(exchange, "typical_spark") && !fc_value_get(stated, "spark"))
        fc_calibration_set(calibration, key, fc_value_get(exchange, "typical_spark"));
}

/* Spark's costs come first, since BigDL pays them in every step. */
static void fit_stack(const fitter *self, const family *alike, const fc_link *link)
{
    guint profile = open_profile(self->calibration, alike->condition);
    g_autoptr(GPtrArray) startups = g_ptr_array_new(), steps = g_ptr_array_new();
    for (guint i = 0; i < alike->runs->len; i++)
        g_ptr_array_add(starts_up(described(self, alike->runs->pdata[i])) ? startups : steps,
                        alike->runs->pdata[i]);
    if (startups->len)
        fit_spark(self, startups, profile);
    else if (link->is_built_in)
        keep_typical_spark(self, alike, profile);
    if (steps->len)
        fit_messages(self, steps, profile, link);
}

/* Runs on several nodes are for testing, unless they are marked. */
static void choose_runs(const fitter *self)
{
    fc_calibration *calibration = self->calibration;
    g_auto(fc_trials) trials = fc_calibration_trials(calibration, self->runs);
    g_ptr_array_set_size(self->runs, 0);
    for (guint i = 0; i < trials.trials->len; i++) {
        const fc_curve *run = fc_trials_at(&trials, i)->curve;
        json_t *result = fc_trials_point(&trials, i)->result;
        if (!is_on_one_node(result) && !fc_curve_metadata(run, "use")) {
            fc_warn(calibration->diagnostics, (fc_position){run->at.source, 0, 0},
                    "the runs on several nodes are left for 'validate' to test on; 'fit' in "
                    "a column 'use' fits on one");
            continue;
        }
        g_ptr_array_add(self->runs, (fc_curve *)run);
        g_hash_table_insert(self->described, (fc_curve *)run, json_incref(result));
    }
}

static void free_result(void *result)
{
    json_decref(result);
}

void fc_calibrate_training(fc_calibration *calibration, GPtrArray *runs,
                           const GPtrArray *nccl_curves)
{
    g_autoptr(GHashTable) results = g_hash_table_new_full(NULL, NULL, NULL, free_result);
    fitter self = {calibration, runs, results};
    choose_runs(&self);
    g_autoptr(fc_platform) platform =
        runs->len ? fc_calibration_platform(calibration, runs->pdata[0]) : NULL;
    if (!platform)
        return;
    g_autoptr(GPtrArray) shapes =
        families_of(&self, shows_device, "framework model_kind precision");
    g_autoptr(GPtrArray) steps =
        families_of(&self, shows_step, "framework model sequence batch precision");
    g_autoptr(GPtrArray) waits = families_of(
        &self, shows_waiting, "framework model sequence batch precision exchange overlap");
    for (guint i = 0; i < shapes->len; i++)
        fit_device(&self, shapes->pdata[i], &platform->node.device);
    for (guint i = 0; i < steps->len; i++)
        take_step_time(&self, steps->pdata[i]);
    for (guint i = 0; i < waits->len; i++)
        open_profile(calibration, ((family *)waits->pdata[i])->condition);
    fit_internal_link(&self, platform, nccl_curves);
    for (guint i = 0; i < waits->len; i++)
        fit_waiting(&self, waits->pdata[i]);
    fit_network(&self, platform);
    g_autoptr(GPtrArray) stacks = families_of(&self, shows_stack, "framework exchange");
    for (guint i = 0; i < stacks->len; i++)
        fit_stack(&self, stacks->pdata[i], platform->link);
}
