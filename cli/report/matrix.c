/* The short form of a large study: only the throughput, with a column for each number of ranks. */
#include "cli/report/matrix.h"

#include "base/names.h"
#include "base/units.h"

enum { MOST_RANK_COUNTS = 8 };

/* The line of the table that a row belongs on. `lines` maps the subjects' values to the lines. */
static json_t *line_of(json_t *lines, const json_t *row, const GArray *subjects)
{
    g_autoptr(json_t) line = json_object();
    for (guint i = 0; i < subjects->len; i++) {
        const char *key = g_array_index(subjects, fc_column, i).key;
        json_object_set(line, key, json_object_get(row, key));
    }
    g_autofree char *identity = json_dumps(line, JSON_COMPACT);
    if (!json_object_get(lines, identity))
        json_object_set(lines, identity, line);
    return json_object_get(lines, identity);
}

bool fc_matrix_add(fc_report *report, const json_t *rows, const GArray *subjects, const char *key)
{
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(fc_column));
    for (guint i = 0; i < subjects->len; i++)
        if (fc_name_index(g_array_index(subjects, fc_column, i).key, "ranks nodes") < 0)
            g_array_append_val(columns, g_array_index(subjects, fc_column, i));
    g_autoptr(json_t) lines = json_object(), headings = json_object(), table = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        json_t *line = line_of(lines, row, columns), *cell = json_object_get(row, key);
        g_autofree char *ranks = g_strdup_printf(
            "%s ranks", fc_format_count((uint64_t)fc_json_get_number(row, "ranks")).text);
        if (!cell || json_object_get(line, ranks))
            return false;
        json_object_set(line, ranks, cell);
        json_object_set_new(headings, ranks, json_true());
    }
    if (json_object_size(headings) < 2 || json_object_size(headings) > MOST_RANK_COUNTS)
        return false;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(headings, name, value)
    {
        g_array_append_vals(columns, &(fc_column){name, name, FC_SHOW_RATE}, 1);
    }
    json_object_foreach(lines, name, value)
    {
        json_array_append(table, value);
    }
    fc_report_add_table(report, NULL, table, (const fc_column *)(void *)columns->data,
                        columns->len);
    return true;
}
