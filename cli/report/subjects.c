/* Says what the results of a study are about: in the heading where they agree, and in the first
 * columns where they differ. */
#include "cli/report/subjects.h"

#include <string.h>

#include "base/names.h"
#include "base/units.h"
#include "models/workload/workload.h"

/* These follow the workload's own subjects. */
static const fc_subject common_subjects[] = {
    {"platform", "platform", FC_SHOW_TEXT, "platform ", "", ""},
    {"library", "library", FC_SHOW_TEXT, "", "", ""},
    {"ranks", "ranks", FC_SHOW_COUNT, "", " ranks", " rank"},
    {"nodes", "nodes", FC_SHOW_COUNT, "", " nodes", " node"},
    {"domains", "domains", FC_SHOW_COUNT, "", " scale-up domains", " scale-up domain"},
    {"group_ranks", "in a group", FC_SHOW_COUNT, "in groups of ", "", ""},
    {"link_model", "link model", FC_SHOW_TEXT, "", " model", ""},
    {"method", "method", FC_SHOW_TEXT, "timed as ", "", ""},
    {"repeat", "seeds", FC_SHOW_COUNT, "median of ", " seeds", ""},
    {0},
};

static void place_subjects(const fc_subject *subjects, const json_t *rows, GString *heading,
                           GArray *columns)
{
    for (const fc_subject *subject = subjects; subject && subject->key; subject++) {
        const json_t *value = json_object_get(json_array_get(rows, 0), subject->key);
        bool is_usual_method = strcmp(subject->key, "method") == 0 &&
                               g_strcmp0(json_string_value(value), "completion") == 0;
        if (fc_rows_differ(rows, subject->key)) {
            g_array_append_vals(columns,
                                &(fc_column){subject->key, subject->heading, subject->show}, 1);
        } else if (value && !is_usual_method) {
            g_autofree char *cell = fc_table_cell(value, subject->show);
            g_string_append_printf(
                heading, "%s%s%s%s", heading->len ? ", " : "", subject->before, cell,
                json_number_value(value) == 1 ? subject->after_one : subject->after);
            if (fc_name_index(subject->key, "ranks nodes") >= 0 && fc_rows_differ(rows, "name"))
                g_string_append(heading, " a job");
        }
    }
}

/* Returns a heading of what the rows share, and appends a column for each subject that differs. */
static GString *find_shared(const json_t *rows, GArray *columns)
{
    GString *heading = g_string_new(NULL);
    g_autofree const fc_workload_kind **kinds = fc_workload_kinds_of(rows);
    for (const fc_workload_kind **kind = kinds; *kind; kind++)
        place_subjects((*kind)->table.subjects, rows, heading, columns);
    place_subjects(common_subjects, rows, heading, columns);
    return heading;
}

/* Whether one of the usual columns already shows a varied key's value in this row. */
static bool is_shown(const json_t *row, const char *key)
{
    const char *word = fc_name_last_word(key);
    bool is_of_one_job = g_str_has_prefix(key, "jobs.") || g_str_has_prefix(key, "workload.jobs.");
    if (is_of_one_job || !json_object_get(row, strcmp(word, "size") ? word : "bytes"))
        return false;
    for (const fc_workload_kind *const *kind = fc_workload_kinds; *kind; kind++)
        if ((*kind)->table.shown_keys && fc_name_index(word, (*kind)->table.shown_keys) >= 0)
            return true;
    return fc_name_index(word, "platform ranks link_model library method") >= 0;
}

/* Gives each other varied key a column. Its value is copied into the row under the key with a space
 * before it, so that it cannot replace a result of the same name. */
static void add_varied(json_t *rows, GArray *columns)
{
    g_autoptr(json_t) keys = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i), *value = NULL;
        const char *key = NULL;
        json_object_foreach(json_object_get(row, "parameters"), key, value)
        {
            g_autofree char *own = g_strconcat(" ", key, NULL);
            if (!is_shown(row, key) && json_object_set(row, own, value) == 0)
                json_object_set(keys, own, value);
        }
    }
    for (void *entry = json_object_iter(keys); entry; entry = json_object_iter_next(keys, entry)) {
        const char *key = g_intern_string(json_object_iter_key(entry));
        fc_column column = {key, key + 1, FC_SHOW_TEXT};
        g_array_append_val(columns, column);
    }
}

GArray *fc_subjects_add(fc_report *report, json_t *rows)
{
    GArray *columns = g_array_new(FALSE, FALSE, sizeof(fc_column));
    g_autoptr(GString) heading = find_shared(rows, columns);
    fc_report_add_text(report, FC_TEXT_HEADING, "%s", heading->str);
    add_varied(rows, columns);
    return columns;
}

void fc_subjects_add_shared(fc_report *report, const json_t *rows)
{
    g_autoptr(GArray) differing = g_array_new(FALSE, FALSE, sizeof(fc_column));
    g_autoptr(GString) heading = find_shared(rows, differing);
    const json_t *bytes = json_object_get(json_array_get(rows, 0), "bytes");
    if (json_number_value(bytes) > 0 && !fc_rows_differ(rows, "bytes"))
        g_string_append_printf(heading, ", %s",
                               fc_format_size((uint64_t)json_number_value(bytes)).text);
    fc_report_add_text(report, FC_TEXT_HEADING, "%s", heading->str);
}

json_t *fc_subjects_algorithm(const json_t *result)
{
    const char *algorithm = fc_json_get_text(result, "algorithm");
    return json_object_get(result, "fallback") ? json_sprintf("%s (fallback)", algorithm)
                                               : json_string(algorithm);
}

void fc_subjects_add_one(fc_report *report, const json_t *result)
{
    static const fc_column own[] = {
        {"label", "", FC_SHOW_TEXT}, {"protocol", "", FC_SHOW_TEXT}, {"bytes", "", FC_SHOW_SIZE}};
    json_t *row = json_copy((json_t *)result);
    json_object_set_new(row, "label", fc_subjects_algorithm(result));
    g_autoptr(json_t) rows = json_pack("[o]", row);
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(fc_column));
    g_array_append_vals(columns, own, G_N_ELEMENTS(own));
    g_autoptr(GString) heading = find_shared(rows, columns);
    add_varied(rows, columns);
    for (guint i = 0; i < columns->len; i++) {
        const fc_column *column = &g_array_index(columns, fc_column, i);
        g_autofree char *cell = fc_table_cell(json_object_get(row, column->key), column->show);
        if (*cell)
            g_string_append_printf(heading, ", %s%s%s", column->heading,
                                   *column->heading ? " " : "", cell);
    }
    fc_report_add_text(report, FC_TEXT_HEADING, "%s", heading->str);
}
