/* Reads the jobs of a workload of kind jobs, and describes each. */
#include "models/workload/jobs/job.h"

#include "base/limits.h"
#include "base/names.h"
#include "models/workload/allocation.h"

static const fc_key rows[] = {
    {"name", FC_KEY_TEXT, .default_text = "its number, from 1", .meaning = "A label"},
    {"ranks", FC_KEY_INT, .least = 1, .most = FC_MAX_RANKS,
     .default_text = "what its workload implies, or else required",
     .meaning = "The job's number of ranks"},
    {"start", FC_KEY_TIME, "0", FC_FIELD(fc_job_setup, start_s), .meaning = "When it starts"},
    {"background", FC_KEY_BOOL, "false", FC_FIELD(fc_job_setup, is_background),
     .meaning = "Whether it starts again whenever it ends, until the jobs that are not in the "
                "background have ended"},
    {"workload", FC_KEY_MAPPING, .table = &fc_job_workload_keys,
     .required = "{collective: alltoall, size: 1MiB}",
     .meaning = "What its ranks do: a workload of any other kind, with one value for each key"},
    {0}};
const fc_key_table fc_shared_job_keys = {
    "shared_job", "a job", rows,
    .summary = "One of several [jobs of any kind](scenarios.md#jobs) that share the fabric."};

static void check_job(fc_diagnostics *diagnostics, const fc_value *job)
{
    if (!fc_keys_check(diagnostics, job, &fc_shared_job_keys))
        return;
    const fc_value *workload = fc_value_get(job, "workload");
    if (fc_value_get(workload, "jobs") ||
        fc_name_equal(fc_read_text(diagnostics, workload, "kind", ""), "jobs"))
        fc_fail(diagnostics, workload->at,
                "a job cannot have jobs of its own; put them all into the outer list");
    fc_job_read_kind(diagnostics, workload);
}

const fc_value *fc_jobs_list(fc_diagnostics *diagnostics, const fc_value *workload)
{
    fc_read_required(diagnostics, workload, "jobs",
                     "[{ranks: 16, workload: {collective: alltoall, size: 1MiB}}, ...]");
    const fc_value *list = fc_read_list(diagnostics, workload, "jobs");
    if (!list)
        return NULL;
    if (fc_value_count(list) == 0 || fc_value_count(list) > FC_MOST_SHARING_JOBS)
        fc_fail(diagnostics, list->at, "give from 1 to %d jobs", FC_MOST_SHARING_JOBS);
    bool has_foreground = false;
    for (guint i = 0; i < fc_value_count(list) && fc_is_ok(diagnostics); i++) {
        check_job(diagnostics, fc_value_item(list, i));
        has_foreground |= !fc_read_bool(diagnostics, fc_value_item(list, i), "background", false);
    }
    if (!has_foreground)
        fc_fail(diagnostics, list->at,
                "background jobs run until the others have ended, and there is no other; take "
                "'background' off one");
    return fc_is_ok(diagnostics) ? list : NULL;
}

char *fc_job_name(fc_diagnostics *diagnostics, const fc_value *list, guint index)
{
    return g_strdup(fc_read_text(diagnostics, fc_value_item(list, index), "name",
                                 fc_format_count(index + 1).text));
}

static fc_program *build_round(fc_diagnostics *diagnostics, const fc_job_setup *setup,
                               const fc_environment *environment)
{
    const fc_job *job = (const fc_job *)setup;
    g_autoptr(fc_program) program =
        fc_workload_build(diagnostics, job->kind, job->workload, environment);
    return fc_is_ok(diagnostics) ? g_steal_pointer(&program) : NULL;
}

static void free_job(fc_job_setup *setup)
{
    fc_job *job = (fc_job *)setup;
    fc_value_unref(job->workload);
    g_array_unref(job->ranks);
    g_free(job->placement.locations);
    g_free(job->name);
    g_free(job);
}

static fc_placement placement_of(const GArray *ranks, const fc_placement *whole)
{
    fc_placement own = {.ranks = (int)ranks->len, .locations = g_new(fc_location, ranks->len)};
    g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
    for (int rank = 0; rank < own.ranks; rank++) {
        own.locations[rank] = whole->locations[g_array_index(ranks, int, rank)];
        own.nodes += g_hash_table_add(nodes, GINT_TO_POINTER(own.locations[rank].node));
    }
    return own;
}

static fc_job *read_job(fc_diagnostics *diagnostics, const fc_value *list, guint index,
                        GArray *ranks, const fc_placement *whole)
{
    const fc_value *keys = fc_value_item(list, index), *workload = fc_value_get(keys, "workload");
    fc_job *job = g_new(fc_job, 1);
    *job = (fc_job){.kind = fc_job_read_kind(diagnostics, workload),
                    .workload = fc_value_ref(workload),
                    .name = fc_job_name(diagnostics, list, index),
                    .ranks = g_array_ref(ranks),
                    .placement = placement_of(ranks, whole)};
    job->setup = (fc_job_setup){.name = job->name,
                                .ranks = job->ranks,
                                .placement = &job->placement,
                                .reports_ranks = job->kind && job->kind->reports_ranks,
                                .build = build_round,
                                .free = free_job};
    fc_keys_fill(diagnostics, keys, &fc_shared_job_keys, &job->setup);
    return job;
}

GPtrArray *fc_jobs_read(fc_diagnostics *diagnostics, const fc_value *workload,
                        const fc_environment *environment)
{
    const fc_value *list = fc_jobs_list(diagnostics, workload);
    g_autoptr(GPtrArray) ranks =
        list ? fc_allocate_ranks(diagnostics, workload, environment) : NULL;
    if (!ranks)
        return NULL;
    guint alone = fc_read_int(diagnostics, workload, "alone", 1, (int)ranks->len, 0);
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func((GDestroyNotify)free_job);
    for (guint i = 0; i < ranks->len; i++) {
        fc_job *job = read_job(diagnostics, list, i, ranks->pdata[i], environment->placement);
        job->setup.is_absent = alone && alone != i + 1;
        g_ptr_array_add(jobs, job);
    }
    return fc_is_ok(diagnostics) ? g_steal_pointer(&jobs) : NULL;
}

fc_environment fc_job_environment(const fc_job *job, const fc_environment *whole)
{
    return (fc_environment){
        .platform = whole->platform, .placement = &job->placement, .seed = whole->seed};
}

/* The first of its kind's subjects, if that is a name, and its size, as in "alltoall 1MiB". Without
 * such a subject, its kind. */
static json_t *name_work(const fc_workload_kind *kind, const json_t *described)
{
    const json_t *bytes = json_object_get(described, "bytes");
    const char *subject = NULL;
    for (const fc_subject *row = kind->table.subjects;
         row && row->key && row->show == FC_SHOW_TEXT && !subject; row++)
        subject = fc_json_get_text(described, row->key);
    g_autofree char *name = g_path_get_basename(subject ? subject : kind->name);
    return json_number_value(bytes) > 0
               ? json_sprintf("%s %s", name, fc_format_size(json_integer_value(bytes)).text)
               : fc_json_text(name);
}

json_t *fc_job_describe(fc_diagnostics *diagnostics, const fc_job *job, const fc_environment *whole)
{
    fc_environment environment = fc_job_environment(job, whole);
    g_autofree bool *taken = fc_environment_taken_nodes(whole);
    environment.taken_nodes = taken;
    g_autoptr(json_t) own = json_object();
    job->kind->describe(diagnostics, job->workload, &environment, own);
    json_t *result = json_pack("{sosssosfsbsisi}", "name", fc_json_text(job->name), "kind",
                               job->kind->name, "work", name_work(job->kind, own), "start_s",
                               job->setup.start_s, "background", job->setup.is_background, "ranks",
                               job->placement.ranks, "nodes", job->placement.nodes);
    if (whole->platform->node.domain_size > 1)
        json_object_set_new(
            result, "domains",
            json_integer(fc_placement_count_domains(&job->placement, whole->platform)));
    json_object_update_missing(result, own);
    return result;
}

const fc_workload_kind *fc_job_kind_of(const json_t *job)
{
    const fc_workload_kind *const *kind = fc_job_kinds;
    while (*kind && g_strcmp0((*kind)->name, fc_json_get_text(job, "kind")) != 0)
        kind++;
    return *kind;
}

bool fc_jobs_include_kind(const fc_value *workload, const char *kinds)
{
    const fc_value *list = fc_value_get(workload, "jobs");
    for (guint i = 0; i < fc_value_count(list); i++) {
        const fc_value *kind = fc_value_at(fc_value_item(list, i), "workload.kind");
        if (kind && kind->text && fc_name_index(kind->text, kinds) >= 0)
            return true;
    }
    return false;
}
