/* The workload of training neural networks: one job, or several that share the fabric. */
#include "base/limits.h"
#include "base/names.h"
#include "models/workload/allocation.h"
#include "models/workload/training/exchange.h"
#include "models/workload/training/layout_search.h"
#include "models/workload/training/read.h"
#include "models/workload/training/results.h"
#include "models/workload/training/routine.h"

/* How many steps are averaged by default, where steps differ from one another. Fewer asynchronous
 * steps would not show their mean. */
enum { VARYING_STEPS = 4, ASYNCHRONOUS_STEPS = 10 };

static const fc_key listed_job_rows[] = {
    {"name", FC_KEY_TEXT, .default_text = "its number, from 1", .meaning = "A label"},
    {"ranks", FC_KEY_INT, .least = 1, .most = FC_MAX_RANKS, .required = "64",
     .meaning = "The job's number of workers"},
    {FC_INCLUDE(fc_job_keys)},
    {0}};
static const fc_key_table listed_job_keys = {
    "job", "a job", listed_job_rows,
    .summary = "One of [several training jobs](training.md#several-jobs) that share the fabric."};

static const fc_key rows[] = {
    FC_KIND_KEY,
    {FC_INCLUDE(fc_job_keys)},
    {"phase", FC_KEY_CHOICE, "step", .choices = "step startup",
     .meaning = "Simulates a step, or only what Spark does before the first step"},
    {"layouts", FC_KEY_INT, .least = 1, .most = FC_MOST_LAYOUTS, .default_text = "no search",
     .meaning = "[Searches](transformers.md#finding-the-fastest-layout) the layouts of a "
                "transformer that fit in memory, and gives a run for this many of the most "
                "promising. The keys of a layout that are given stay as they are"},
    {"jobs", FC_KEY_MAPPING, .table = &listed_job_keys, .shape = FC_LIST_ONLY,
     .meaning = "From 2 to 256 jobs that share the fabric. The workload's own keys hold for all of "
                "them. Each job keeps running until all the others have done their `steps`"},
    {FC_INCLUDE(fc_allocation_keys)},
    {0}};
static const fc_key_table key_table = {
    "training_workload", "a workload of kind training", rows,
    .summary = "One step of [training](training.md) a neural network. The scenario's `ranks` are "
               "its workers."};

static const fc_value *read_job_list(fc_diagnostics *diagnostics, const fc_value *workload)
{
    const fc_value *jobs = fc_read_list(diagnostics, workload, "jobs");
    if (jobs && (fc_value_count(jobs) < 2 || fc_value_count(jobs) > FC_MOST_SHARING_JOBS))
        fc_fail(diagnostics, jobs->at,
                "give from 2 to %d jobs; the keys of a single one stand in the workload itself",
                FC_MOST_SHARING_JOBS);
    for (guint i = 0; i < fc_value_count(jobs); i++)
        fc_keys_check(diagnostics, fc_value_item(jobs, i), &listed_job_keys);
    return fc_is_ok(diagnostics) ? jobs : NULL;
}

/* The ranks that a transformer's layout adds up to, or those that are left when dedicated parameter
 * servers have their nodes. 0 if the job implies no number. */
static double implied_ranks(const fc_platform *platform, const fc_value *workload)
{
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_value) keys = fc_exchange_apply(&quiet, workload);
    double data = fc_read_int(&quiet, keys, "data_parallel", 1, FC_MAX_RANKS, 0);
    if (data > 0)
        return data * fc_read_int(&quiet, keys, "tensor_parallel", 1, FC_MAX_RANKS, 1) *
               fc_read_int(&quiet, keys, "context_parallel", 1, FC_MAX_RANKS, 1) *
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
    double ranks = jobs ? fc_ranks_of_jobs(diagnostics, jobs) : implied_ranks(platform, workload);
    bool is_placed =
        fc_value_get(*scenario, "node_count") || fc_value_get(*scenario, "ranks_per_node");
    if (ranks > 0 && !fc_value_get(*scenario, "ranks") && (jobs || !is_placed))
        fc_value_set_text(scenario, "ranks", fc_format_exact(ranks).text, workload->at);
}

static void expand(fc_diagnostics *diagnostics, const fc_value *workload,
                   const fc_environment *environment, GPtrArray *points)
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
    guint unsearched = fc_value_get(workload, "layouts") ? points->len : 0;
    for (guint i = 0; i < unsearched && fc_is_ok(diagnostics); i++)
        fc_layouts_search(diagnostics, points->pdata[i], environment, points);
    g_ptr_array_remove_range(points, 0, unsearched);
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
    int free_nodes = fc_environment_free_nodes(environment), servers = 0, gpu_nodes = 0;
    if (!list)
        fc_read_unused(diagnostics, workload, "allocation alone", "on one job");
    g_autoptr(GPtrArray) ranks = fc_allocate_ranks(diagnostics, workload, environment);
    if (!ranks)
        return NULL;
    warn_of_overridden(diagnostics, workload, list);
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(fc_training_free);
    if (list)
        json_object_set_new(result, "jobs", json_array());
    for (guint i = 0; i < MAX(fc_value_count(list), 1); i++) {
        g_autoptr(fc_value) keys = fc_value_merge(workload, list ? fc_value_item(list, i) : NULL);
        g_autoptr(json_t) own =
            list ? json_pack("{so}", "name",
                             fc_json_text(fc_read_text(diagnostics, keys, "name",
                                                       fc_format_count(i + 1).text)))
                 : json_incref(result);
        GArray *workers = ranks->pdata[i];
        int count = (int)workers->len;
        fc_training *job = fc_training_read(diagnostics, keys, environment,
                                            g_array_steal(workers, NULL), count, own);
        json_array_append(json_object_get(result, "jobs"), own);
        g_ptr_array_add(jobs, job);
        servers += job && job->servers.dedicated ? job->servers.count : 0;
        gpu_nodes += job && job->gpus.location == FC_ON_THE_FABRIC ? job->nodes : 0;
    }
    if (gpu_nodes && servers + gpu_nodes > free_nodes)
        fc_fail(diagnostics, workload->at, FC_NO_NODES_FOR_GPUS);
    if (servers > free_nodes)
        fc_fail(diagnostics, workload->at,
                "%d parameter servers need nodes of their own, and the workers leave %d; "
                "use fewer ranks, raise nodes.count, or give 'server_nodes: shared'",
                servers, free_nodes);
    return fc_is_ok(diagnostics) ? g_steal_pointer(&jobs) : NULL;
}

static bool starts_up(fc_diagnostics *diagnostics, const fc_value *workload)
{
    return fc_read_choice(diagnostics, workload, "phase", "step startup", 0);
}

/* The broadcast takes its blocks in a random order. */
static bool depends_on_seed(const fc_value *workload)
{
    g_auto(fc_diagnostics) quiet = {0};
    return starts_up(&quiet, workload);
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

static const json_t *result_or_parameter(const json_t *result, const char *key)
{
    const json_t *own = json_object_get(result, key);
    return own ? own : json_object_get(json_object_get(result, "parameters"), key);
}

/* Warns when runs that do different work have the same measured step time. */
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
            const json_t *one = result_or_parameter(first, work[j]),
                         *other = result_or_parameter(result, work[j]);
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
    if (environment->attempt)
        environment->attempt->is_for_ranking =
            fc_value_get(workload, "layouts") && !environment->attempt->is_tolerance_given;
    g_autofree bool *taken = fc_environment_taken_nodes(environment);
    GPtrArray *routines = g_ptr_array_new_with_free_func(fc_routine_free);
    for (int i = 0; i < (int)jobs->len; i++) {
        fc_training *job = jobs->pdata[i];
        job->taken_nodes = taken;
        job->has_one_step = job->steps == 1 ? jobs->len == 1 : !job->steps && !varies;
        fc_routine *routine = fc_training_routine(job, is_startup);
        routine->steps = is_startup              ? 1
                         : routine->asynchronous ? MAX(job->steps, ASYNCHRONOUS_STEPS)
                         : job->steps            ? job->steps
                         : varies                ? VARYING_STEPS
                                                 : 1;
        if (alone && alone != i + 1)
            fc_routine_free(routine);
        else
            g_ptr_array_add(routines, routine);
    }
    return fc_routines_program(diagnostics, routines);
}

static const fc_flag flags[] = {
    {"model", "M", "Train a model ('fabricast list models') or a config.json; several with commas",
     "workload.model"},
    {"exchange", "E", "How its gradients travel ('fabricast list exchanges')", "workload.exchange"},
    {"batch", "N", "The samples of each replica in a step", "workload.batch"},
    {"step-time", "T", "The measured step of one rank alone (default: from the device)",
     "workload.step_time"},
    {"layouts", "N", "Search a transformer's layouts that fit, and simulate the N most promising",
     "workload.layouts"},
    {0},
};

const fc_workload_kind fc_workload_training = {
    .name = "training",
    .summary =
        "a step of training a neural network, by one job or by several that share the fabric",
    .key_table = &key_table,
    .alternative_keys = {"batch", "global_batch"},
    .flags = flags,
    .file_flags = "model",
    .imply = imply,
    .expand = expand,
    .depends_on_seed = depends_on_seed,
    .describe = describe,
    .review = review,
    .reference = fc_training_reference,
    .build = build,
    .conclude = fc_training_conclude,
    .table = {.subjects = fc_training_subjects,
              .columns = fc_training_columns,
              .shown_keys = "model exchange batch",
              .prepare = fc_training_prepare_table,
              .note = fc_training_note,
              .matrix_caption = "The figures are samples a second. --format csv gives each step's "
                                "time and its split."},
    .label_key = "found_layout",
    .throughput_key = "samples_per_s",
    .preset_folders = FC_MODEL_FOLDER " " FC_EXCHANGE_FOLDER,
    .times_itself = true,
};
