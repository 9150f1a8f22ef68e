/* The workload of training neural networks: one job, or several that share the fabric. */
#include "models/workload/workload.h"
#include "base/limits.h"
#include "base/names.h"
#include "models/workload/training/step.h"

#define SHARING_KEYS "jobs allocation alone"

/* Steps that differ from one another are averaged. */
enum { MOST_JOBS = 256, VARYING_STEPS = 4, ASYNCHRONOUS_STEPS = 10 };

static const fc_value *read_job_list(fc_diagnostics *diagnostics, const fc_value *workload)
{
    const fc_value *jobs = fc_read_list(diagnostics, workload, "jobs");
    if (jobs && (fc_value_count(jobs) < 2 || fc_value_count(jobs) > MOST_JOBS))
        fc_fail(diagnostics, jobs->at,
                "give from 2 to %d jobs; the keys of a single one stand in the workload itself",
                MOST_JOBS);
    for (guint i = 0; i < fc_value_count(jobs); i++)
        if (fc_read_keys(diagnostics, fc_value_item(jobs, i), "a job", "name ranks " FC_JOB_KEYS))
            fc_read_required(diagnostics, fc_value_item(jobs, i), "ranks", "64");
    return fc_is_ok(diagnostics) ? jobs : NULL;
}

static int ranks_of(fc_diagnostics *diagnostics, const fc_value *jobs, guint index)
{
    return fc_read_int(diagnostics, fc_value_item(jobs, index), "ranks", 1, FC_MAX_RANKS, 1);
}

static double ranks_of_all(fc_diagnostics *diagnostics, const fc_value *jobs)
{
    double sum = 0;
    for (guint i = 0; i < fc_value_count(jobs); i++)
        sum += ranks_of(diagnostics, jobs, i);
    return sum;
}

/* 0 unless the job's layout gives them, or its parameter servers need some of the nodes. */
static double implied_ranks(const fc_platform *platform, const fc_value *workload)
{
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_value) keys = fc_training_with_exchange(&quiet, workload);
    double data = fc_read_int(&quiet, keys, "data_parallel", 1, FC_MAX_RANKS, 0);
    if (data > 0)
        return data * fc_read_int(&quiet, keys, "tensor_parallel", 1, FC_MAX_RANKS, 1) *
               fc_read_int(&quiet, keys, "pipeline_parallel", 1, FC_MAX_RANKS, 1);
    if (!fc_name_equal(fc_read_text(&quiet, keys, "pattern", ""), "servers") ||
        fc_name_equal(fc_read_text(&quiet, keys, "server_nodes", ""), "shared"))
        return 0;
    int servers =
        fc_read_int(&quiet, keys, "servers", 1, FC_MAX_RANKS, fc_divide_up(platform->nodes, 2));
    return MAX(platform->nodes - servers, 0) * platform->node.ranks;
}

static void imply(fc_diagnostics *diagnostics, const fc_platform *platform, fc_value **scenario)
{
    const fc_value *workload = fc_value_get(*scenario, "workload"),
                   *jobs = read_job_list(diagnostics, workload);
    double ranks = jobs ? ranks_of_all(diagnostics, jobs) : implied_ranks(platform, workload);
    bool is_placed =
        fc_value_get(*scenario, "node_count") || fc_value_get(*scenario, "ranks_per_node");
    if (ranks > 0 && !fc_value_get(*scenario, "ranks") && (jobs || !is_placed))
        fc_value_set_text(scenario, "ranks", fc_format_exact(ranks).text, workload->at);
}

static void expand(fc_diagnostics *diagnostics, const fc_value *workload,
                   const fc_environment *environment G_GNUC_UNUSED, GPtrArray *points)
{
    static const char *const keys[] = {"model", "exchange", "batch"};
    g_ptr_array_add(points, fc_value_ref(workload));
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const fc_value *given = fc_value_get(workload, keys[i]);
        g_autoptr(fc_value) values =
            given && given->text
                ? fc_series_read(diagnostics, given, i == 2 ? fc_parse_number : NULL)
                : fc_value_ref(given);
        if (values && !values->keys && fc_value_count(values) == 0)
            fc_fail(diagnostics, values->at, "the list is empty; give at least one value");
        if (values && !values->keys)
            fc_points_multiply(diagnostics, points, keys[i], values);
    }
}

/* The ranks of each job: one job after another, or a node's worth to each in turn. */
static int **allocate(fc_diagnostics *diagnostics, const fc_value *workload, const fc_value *jobs,
                      const fc_placement *placement)
{
    guint count = MAX(fc_value_count(jobs), 1);
    bool takes_turns = fc_read_choice(diagnostics, workload, "allocation", "block interleaved", 0);
    int **ranks = g_new0(int *, count);
    g_autofree int *filled = g_new0(int, count);
    for (int rank = 0; rank < placement->ranks;)
        for (guint job = 0; job < count; job++) {
            int wanted = jobs ? ranks_of(diagnostics, jobs, job) : placement->ranks;
            ranks[job] = ranks[job] ? ranks[job] : g_new(int, wanted);
            for (int first = rank;
                 filled[job] < wanted && !(takes_turns && placement->locations[rank].node !=
                                                              placement->locations[first].node);)
                ranks[job][filled[job]++] = rank++;
        }
    return ranks;
}

static void warn_of_overridden(fc_diagnostics *diagnostics, const fc_value *workload,
                               const fc_value *jobs)
{
    for (guint i = 0; jobs && i < fc_value_count(workload); i++) {
        const char *key = fc_value_key(workload, i)->text;
        bool in_all = !fc_value_get(workload, key)->keys;
        for (guint j = 0; j < fc_value_count(jobs); j++)
            in_all &= fc_value_get(fc_value_item(jobs, j), key) != NULL;
        if (in_all)
            fc_read_unused(diagnostics, workload, key, "where every job has its own");
    }
}

/* Describes a single job in `result`, and several in its "jobs". */
static GPtrArray *read_jobs(fc_diagnostics *diagnostics, const fc_value *workload,
                            const fc_environment *environment, json_t *result)
{
    const fc_value *list = read_job_list(diagnostics, workload);
    int placed = environment->placement->ranks, servers = 0, gpu_nodes = 0;
    if (!list)
        fc_read_unused(diagnostics, workload, "allocation alone", "on one job");
    else if (ranks_of_all(diagnostics, list) != placed)
        fc_fail(diagnostics, list->at,
                "the jobs have %.0f ranks and the scenario %d; leave its own 'ranks' out",
                ranks_of_all(diagnostics, list), placed);
    if (!fc_is_ok(diagnostics))
        return NULL;
    warn_of_overridden(diagnostics, workload, list);
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(fc_training_free);
    g_autofree int **ranks = allocate(diagnostics, workload, list, environment->placement);
    if (list)
        json_object_set_new(result, "jobs", json_array());
    for (guint i = 0; i < MAX(fc_value_count(list), 1); i++) {
        g_autoptr(fc_value) keys = fc_value_merge(workload, list ? fc_value_item(list, i) : NULL);
        g_autoptr(json_t) own =
            list ? json_pack("{so}", "name",
                             fc_json_text(fc_read_text(diagnostics, keys, "name",
                                                       fc_format_count(i + 1).text)))
                 : json_incref(result);
        fc_training *job = fc_training_read(diagnostics, keys, environment, ranks[i],
                                            list ? ranks_of(diagnostics, list, i) : placed, own);
        json_array_append(json_object_get(result, "jobs"), own);
        g_ptr_array_add(jobs, job);
        servers += job && job->servers.dedicated ? job->servers.count : 0;
        gpu_nodes += job && job->gpus.location == FC_ON_THE_FABRIC ? job->nodes : 0;
    }
    if (gpu_nodes &&
        servers + gpu_nodes > environment->platform->nodes - environment->placement->nodes)
        fc_fail(diagnostics, workload->at, FC_NO_NODES_FOR_GPUS);
    if (servers > environment->platform->nodes - environment->placement->nodes)
        fc_fail(diagnostics, workload->at,
                "%d parameter servers need nodes of their own, and the workers leave %d; "
                "use fewer ranks, raise nodes.count, or give 'server_nodes: shared'",
                servers, environment->platform->nodes - environment->placement->nodes);
    return fc_is_ok(diagnostics) ? g_steal_pointer(&jobs) : NULL;
}

static bool starts_up(fc_diagnostics *diagnostics, const fc_value *workload)
{
    return fc_read_choice(diagnostics, workload, "phase", "step startup", 0);
}

static void describe(fc_diagnostics *diagnostics, const fc_value *workload,
                     const fc_environment *environment, json_t *result)
{
    g_autoptr(GPtrArray) jobs = read_jobs(diagnostics, workload, environment, result);
    if (starts_up(diagnostics, workload))
        json_object_set_new(result, "phase", json_string("startup"));
    if (jobs && fc_value_get(workload, "jobs") && fc_value_get(workload, "alone")) {
        g_autoptr(json_t) all = json_incref(json_object_get(result, "jobs"));
        json_object_del(result, "jobs");
        json_object_update(result, json_array_get(all, fc_read_int(diagnostics, workload, "alone",
                                                                   1, (int)jobs->len, 1) -
                                                           1));
    }
}

static const json_t *key_of(const json_t *result, const char *key)
{
    const json_t *own = json_object_get(result, key);
    return own ? own : json_object_get(json_object_get(result, "parameters"), key);
}

static void review(fc_diagnostics *diagnostics, const json_t *results)
{
    static const char *const work[] = {"model",     "batch",     "sequence",
                                       "precision", "recompute", "nodes.device"};
    g_autoptr(json_t) by_time = json_object();
    for (size_t i = 0; i < json_array_size(results); i++) {
        json_t *result = json_array_get(results, i);
        double step_s = fc_json_get_number(result, "step_time_s");
        const json_t *first = json_object_get(by_time, fc_format_exact(step_s).text);
        if (!first)
            json_object_set(by_time, fc_format_exact(step_s).text, result);
        for (size_t j = 0; first && step_s > 0 && j < G_N_ELEMENTS(work); j++) {
            const json_t *one = key_of(first, work[j]), *other = key_of(result, work[j]);
            if (one && other && !json_equal(one, other))
                fc_warn(diagnostics, FC_NOWHERE,
                        "one step_time stands for runs that differ in '%s', so they "
                        "compute equally long; give each its own in 'variants', or none",
                        work[j]);
        }
    }
}

static fc_program *build(fc_diagnostics *diagnostics, const fc_value *workload,
                         const fc_environment *environment)
{
    g_autoptr(json_t) unused = json_object();
    g_autoptr(GPtrArray) jobs = read_jobs(diagnostics, workload, environment, unused);
    if (!jobs)
        return NULL;
    int alone = fc_read_int(diagnostics, workload, "alone", 1, (int)jobs->len, 0);
    bool is_startup = starts_up(diagnostics, workload),
         varies = jobs->len > 1 || fc_noise_is_on(&environment->platform->noise);
    g_autofree bool *taken =
        fc_placement_taken_nodes(environment->placement, environment->platform);
    GPtrArray *routines = g_ptr_array_new_with_free_func(fc_routine_free);
    for (int i = 0; i < (int)jobs->len; i++) {
        fc_training *job = jobs->pdata[i];
        job->taken_nodes = taken;
        fc_routine *routine = fc_training_routine(job, is_startup);
        routine->steps = is_startup              ? 1
                         : job->steps            ? job->steps
                         : routine->asynchronous ? ASYNCHRONOUS_STEPS
                         : varies                ? VARYING_STEPS
                                                 : 1;
        if (alone && alone != i + 1)
            fc_routine_free(routine);
        else
            g_ptr_array_add(routines, routine);
    }
    return fc_routines_program(diagnostics, routines);
}

static bool has_startup(const json_t *result)
{
    return json_is_true(json_object_get(result, "spark")) && !json_object_get(result, "phase");
}

static bool has_gpus(const json_t *result)
{
    return json_object_get(result, "gpu_location") && !json_object_get(result, "phase");
}

/* Each of several jobs alone, on the same nodes. Of a single one, what Spark does before its steps,
 * and then the job with GPUs at hand. */
static fc_value *baseline(const fc_value *workload, const json_t *described, int index)
{
    size_t jobs = json_array_size(json_object_get(described, "jobs"));
    if (!jobs && index == has_startup(described) && has_gpus(described))
        return fc_gpus_at_hand(workload);
    if ((size_t)index >= (jobs ? jobs : has_startup(described)))
        return NULL;
    fc_value *other = fc_value_ref(workload);
    fc_value_set_text(&other, jobs ? "alone" : "phase",
                      jobs ? fc_format_exact(index + 1).text : "startup", workload->at);
    return other;
}

static void set_if_given(json_t *result, const char *key, double given, double value)
{
    if (given > 0)
        json_object_set_new(result, key, json_real(value));
}

/* The time may be a median over seeds, while the activities are those of the first. */
static void conclude_job(json_t *job)
{
    double time_s = fc_json_get_number(job, "time_s"),
           samples = fc_json_get_number(job, "global_batch"), spent_s = 0;
    for (int i = 0; i < FC_ACTIVITY_COUNT; i++)
        spent_s += fc_json_get_number(job, fc_activity_keys[i]);
    for (int i = 0; i < FC_ACTIVITY_COUNT && fabs(spent_s - time_s) > 1e-9 * time_s; i++)
        set_if_given(job, fc_activity_keys[i], spent_s,
                     fc_json_get_number(job, fc_activity_keys[i]) * time_s / spent_s);
    if (time_s == 0 || json_object_get(job, "phase"))
        return;
    double tokens = samples * fc_json_get_number(job, "sequence"),
           epoch = fc_json_get_number(job, "epoch_samples"),
           at_peak_s = fc_json_get_number(job, "at_peak_s"),
           alone_s = fc_json_get_number(job, "alone_s");
    set_if_given(job, "samples_per_s", samples, samples / time_s);
    set_if_given(job, "tokens_per_s", tokens, tokens / time_s);
    set_if_given(job, "scaling_efficiency", alone_s, alone_s / time_s);
    set_if_given(job, "flops_utilisation", at_peak_s, at_peak_s / time_s);
    set_if_given(job, "epoch_s", epoch, ceil(epoch / samples) * time_s);
}

static void conclude(json_t *result, const double *baselines_s)
{
    json_t *jobs = json_object_get(result, "jobs");
    if (!jobs) {
        conclude_job(result);
        if (baselines_s && has_startup(result))
            json_object_set_new(result, "startup_s", json_real(baselines_s[0]));
        double at_hand_s = baselines_s && has_gpus(result) ? baselines_s[has_startup(result)] : 0;
        set_if_given(result, "slowdown", at_hand_s,
                     fc_json_get_number(result, "time_s") / at_hand_s);
        return;
    }
    double samples_per_s = 0;
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        json_t *job = json_array_get(jobs, i);
        json_object_update(job, json_array_get(json_object_get(result, "job_results"), i));
        conclude_job(job);
        samples_per_s += fc_json_get_number(job, "samples_per_s");
        double time_s = fc_json_get_number(job, "time_s"),
               by_itself_s = baselines_s ? baselines_s[i] : 0;
        set_if_given(job, "time_alone_s", by_itself_s, by_itself_s);
        set_if_given(job, "slowdown", by_itself_s, time_s / by_itself_s);
    }
    json_object_del(result, "job_results");
    json_object_set_new(result, "samples_per_s", json_real(samples_per_s));
}

const fc_workload_kind fc_workload_training = {
    .name = "training",
    .summary =
        "a step of training a neural network, by one job or by several that share the fabric",
    .keys = "kind phase " SHARING_KEYS " " FC_JOB_KEYS,
    .imply = imply,
    .expand = expand,
    .describe = describe,
    .review = review,
    .build = build,
    .baseline = baseline,
    .conclude = conclude,
    .times_itself = true,
};
