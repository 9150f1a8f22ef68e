/* What jobs that share the fabric report: each one's slowdown, their table and its notes. */
#include "models/workload/jobs/results.h"

#include "models/workload/jobs/job.h"

/* A job that ran for more than this share of its time with no other gets a note. */
static const double MOSTLY = 0.5;

/* A kind's own references are not run, so the keys that would need them are left out. */
void fc_jobs_conclude(json_t *result, const double *references_s)
{
    const json_t *jobs = json_object_get(result, "jobs");
    bool is_alone = json_object_get(result, "alone");
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        json_t *job = json_array_get(jobs, i);
        json_object_update(job, json_array_get(json_object_get(result, "job_results"), i));
        const fc_workload_kind *kind = fc_job_kind_of(job);
        if (kind->conclude)
            kind->conclude(job, NULL);
        if (is_alone || !references_s)
            continue;
        json_object_set_new(job, "time_alone_s", json_real(references_s[i]));
        if (references_s[i] > 0)
            json_object_set_new(job, "slowdown",
                                json_real(fc_json_get_number(job, "time_s") / references_s[i]));
    }
    json_object_del(result, "job_results");
}

const fc_subject fc_jobs_subjects[] = {
    {"name", "job", FC_SHOW_TEXT, "job ", "", ""},
    {"work", "work", FC_SHOW_TEXT, "", "", ""},
    {0},
};

const fc_column fc_jobs_columns[] = {
    {"start_s", "start", FC_SHOW_TIME},
    {"rounds", "rounds", FC_SHOW_COUNT},
    FC_TIME_COLUMNS,
    {"time_alone_s", "alone", FC_SHOW_TIME},
    {"slowdown", "slowdown", FC_SHOW_FACTOR},
    {"busbw_Bps", "busbw", FC_SHOW_BANDWIDTH},
    {"samples_per_s", "samples/s", FC_SHOW_RATE},
    {"tokens_per_s", "tokens/s", FC_SHOW_RATE},
    {"steps_per_s", "steps/s", FC_SHOW_RATE},
    {0},
};

/* A job's kind decides which of its rates are worth showing, and gives it any caveat. */
static void prepare_row(json_t *row)
{
    static const char *const keys[] = {"busbw_Bps", "samples_per_s", "caveat"};
    const fc_workload_kind *kind = fc_job_kind_of(row);
    g_autoptr(json_t) own = json_pack("[o]", json_copy(row));
    if (kind->table.prepare)
        kind->table.prepare(own);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        json_object_del(row, keys[i]);
        json_object_set(row, keys[i], json_object_get(json_array_get(own, 0), keys[i]));
    }
    if (!json_is_true(json_object_get(row, "background")))
        json_object_del(row, "rounds");
}

void fc_jobs_prepare_table(json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        prepare_row(json_array_get(rows, i));
    /* These are of all the jobs together, or of only some kinds. */
    fc_rows_drop(rows, "congestion held_time_s library group_ranks");
    if (fc_rows_largest(rows, "start_s") == 0)
        fc_rows_drop(rows, "start_s");
}

static void note_lone_jobs(GString *note, const json_t *rows)
{
    g_autoptr(json_t) names = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (json_object_get(row, "slowdown") && fc_json_get_number(row, "alone_share") > MOSTLY)
            json_object_set_new(names, fc_json_get_text(row, "name"), json_true());
    }
    size_t count = json_object_size(names), done = 0;
    for (void *entry = json_object_iter(names); entry;
         entry = json_object_iter_next(names, entry), done++)
        g_string_append_printf(note, "%s'%s'",
                               done == 0          ? (count > 1 ? "Jobs " : "Job ")
                               : done + 1 < count ? ", "
                                                  : " and ",
                               json_object_iter_key(entry));
    if (count > 0)
        g_string_append_printf(
            note,
            " %s alone on the fabric for most of the time, so %s what a busy fabric "
            "costs. 'background: true' keeps another job running.",
            count > 1 ? "were each" : "was",
            count > 1 ? "their slowdowns understate" : "its slowdown understates");
}

char *fc_jobs_note(const json_t *rows)
{
    GString *note = g_string_new(NULL);
    note_lone_jobs(note, rows);
    for (const fc_workload_kind *const *kind = fc_job_kinds; *kind; kind++) {
        g_autoptr(json_t) own = fc_rows_where(rows, "kind", (*kind)->name);
        g_autofree char *text =
            json_array_size(own) && (*kind)->table.note ? (*kind)->table.note(own) : NULL;
        if (text)
            g_string_append_printf(note, "%sIn jobs of kind %s: %s", note->len ? " " : "",
                                   (*kind)->name, text);
    }
    return g_string_free(note, note->len == 0);
}
