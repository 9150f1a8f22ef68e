/* The workload of several jobs of any other kinds, which share the fabric. */
#include "models/workload/allocation.h"
#include "models/workload/jobs/job.h"
#include "models/workload/jobs/results.h"

static const fc_key rows[] = {FC_KIND_KEY,
                              {"jobs", FC_KEY_MAPPING, .table = &fc_shared_job_keys,
                               .shape = FC_LIST_ONLY, .default_text = "required",
                               .meaning = "Up to 256 jobs, each on ranks of its own"},
                              {FC_INCLUDE(fc_allocation_keys)},
                              {0}};
static const fc_key_table key_table = {
    "jobs_workload", "a workload of kind jobs", rows,
    .summary =
        "Several [jobs of any kind](scenarios.md#jobs) that share the fabric. The scenario's "
        "`ranks` are the sum of theirs."};

static void set_in_job(fc_value **workload, guint index, const char *key, const fc_value *value)
{
    g_autofree char *path = g_strdup_printf("jobs.%u.%s", index, key);
    fc_value_set(workload, path, value);
}

/* A job has `ranks` and a `workload` as a scenario does, so its kind can fill it in like one. */
static void imply_job(fc_diagnostics *diagnostics, const fc_platform *platform,
                      const fc_value *list, guint index, fc_value **workload)
{
    g_autoptr(fc_value) job = fc_value_ref(fc_value_item(list, index));
    const fc_workload_kind *kind = fc_job_read_kind(diagnostics, fc_value_get(job, "workload"));
    if (kind && kind->imply)
        kind->imply(diagnostics, platform, &job);
    g_autofree char *name = fc_job_name(diagnostics, list, index);
    if (!fc_value_get(job, "ranks"))
        fc_fail(diagnostics, fc_value_item(list, index)->at,
                "job '%s' needs 'ranks', since its workload implies no number", name);
    set_in_job(workload, index, "ranks", fc_value_get(job, "ranks"));
    set_in_job(workload, index, "workload", fc_value_get(job, "workload"));
}

static void imply(fc_diagnostics *diagnostics, const fc_platform *platform, fc_value **scenario)
{
    g_autoptr(fc_value) workload = fc_value_ref(fc_value_get(*scenario, "workload"));
    const fc_value *list = fc_jobs_list(diagnostics, fc_value_get(*scenario, "workload"));
    for (guint i = 0; i < fc_value_count(list) && fc_is_ok(diagnostics); i++)
        imply_job(diagnostics, platform, list, i, &workload);
    if (!fc_is_ok(diagnostics))
        return;
    double ranks = fc_ranks_of_jobs(diagnostics, fc_value_get(workload, "jobs"));
    fc_value_set(scenario, "workload", workload);
    if (!fc_value_get(*scenario, "ranks"))
        fc_value_set_text(scenario, "ranks", fc_format_exact(ranks).text, workload->at);
}

/* A job's series must come to one point, since a row could not say which value the other jobs of
 * its run had. `vary` gives every row that column. */
static void expand(fc_diagnostics *diagnostics, const fc_value *workload,
                   const fc_environment *environment, GPtrArray *points)
{
    g_autoptr(GPtrArray) jobs = fc_jobs_read(diagnostics, workload, environment);
    g_autoptr(fc_value) point = fc_value_ref(workload);
    for (guint i = 0; jobs && i < jobs->len && fc_is_ok(diagnostics); i++) {
        const fc_job *job = jobs->pdata[i];
        if (!job->kind->expand)
            continue;
        fc_environment own = fc_job_environment(job, environment);
        g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(fc_value_unref);
        job->kind->expand(diagnostics, job->workload, &own, values);
        if (values->len == 1)
            set_in_job(&point, i, "workload", values->pdata[0]);
        else
            fc_fail(
                diagnostics, job->workload->at,
                "the workload of job '%s' stands for %u runs; give it one size, and one value of "
                "every other key. To compare several, use --vary jobs.%u.workload.KEY=A,B",
                job->name, values->len, i);
    }
    g_ptr_array_add(points, g_steal_pointer(&point));
}

static void describe(fc_diagnostics *diagnostics, const fc_value *workload,
                     const fc_environment *environment, json_t *result)
{
    g_autoptr(GPtrArray) jobs = fc_jobs_read(diagnostics, workload, environment);
    json_t *described = json_array();
    for (guint i = 0; jobs && i < jobs->len && fc_is_ok(diagnostics); i++) {
        const fc_job *job = jobs->pdata[i];
        if (job->setup.is_absent)
            continue;
        json_array_append_new(described, fc_job_describe(diagnostics, job, environment));
        if (fc_value_get(workload, "alone"))
            json_object_set_new(result, "alone", json_integer(i + 1));
    }
    json_object_set_new(result, "jobs", described);
}

static bool depends_on_seed(const fc_value *workload)
{
    g_auto(fc_diagnostics) quiet = {0};
    const fc_value *list = fc_value_get(workload, "jobs");
    bool depends = false;
    for (guint i = 0; i < fc_value_count(list); i++) {
        const fc_value *own = fc_value_get(fc_value_item(list, i), "workload");
        const fc_workload_kind *kind = fc_job_read_kind(&quiet, own);
        depends |= kind && kind->depends_on_seed && kind->depends_on_seed(own);
    }
    return depends;
}

/* Each job alone on the same nodes. */
static fc_value *reference(const fc_value *workload, const json_t *described, int index)
{
    if (fc_value_get(workload, "alone") ||
        (size_t)index >= json_array_size(json_object_get(described, "jobs")))
        return NULL;
    fc_value *other = fc_value_ref(workload);
    fc_value_set_text(&other, "alone", fc_format_exact(index + 1).text, workload->at);
    return other;
}

/* The time that a job's kind reports for a round of one second. */
static double time_share_of(fc_diagnostics *diagnostics, const fc_job *job,
                            const fc_environment *environment)
{
    g_autoptr(json_t) result = fc_job_describe(diagnostics, job, environment);
    json_object_set_new(result, "time_s", json_real(1));
    if (job->kind->conclude && fc_is_ok(diagnostics))
        job->kind->conclude(result, NULL);
    return fc_json_get_number(result, "time_s");
}

static fc_program *build(fc_diagnostics *diagnostics, const fc_value *workload,
                         const fc_environment *environment)
{
    g_autoptr(GPtrArray) jobs = fc_jobs_read(diagnostics, workload, environment);
    for (guint i = 0; jobs && i < jobs->len; i++) {
        fc_job *job = jobs->pdata[i];
        job->setup.time_share = time_share_of(diagnostics, job, environment);
    }
    return jobs ? fc_jobs_program(diagnostics, environment, jobs) : NULL;
}

static void annotate(const fc_value *workload, json_t *result)
{
    const json_t *jobs = json_object_get(result, "jobs");
    guint first = (guint)MAX(fc_json_get_number(result, "alone") - 1, 0);
    for (guint i = 0; i < json_array_size(jobs); i++) {
        const fc_value *keys = fc_value_item(fc_value_get(workload, "jobs"), first + i);
        const fc_workload_kind *kind = fc_job_kind_of(json_array_get(jobs, i));
        if (kind->annotate)
            kind->annotate(fc_value_get(keys, "workload"), json_array_get(jobs, i));
    }
}

const fc_workload_kind fc_workload_jobs = {
    .name = "jobs",
    .summary = "several jobs of any of these kinds that share the fabric, each with its slowdown",
    .key_table = &key_table,
    .imply = imply,
    .expand = expand,
    .describe = describe,
    .depends_on_seed = depends_on_seed,
    .reference = reference,
    .build = build,
    .conclude = fc_jobs_conclude,
    .annotate = annotate,
    .table = {.subjects = fc_jobs_subjects,
              .columns = fc_jobs_columns,
              .prepare = fc_jobs_prepare_table,
              .note = fc_jobs_note},
    .reports_ranks = true, /* for the program, which divides their times among the jobs */
    .times_itself = true,
    .uses_seed = true,
};
