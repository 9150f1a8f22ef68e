/* Writes an array of JSON objects as a table for people or as CSV. */
#include "cli/report/table.h"

#include <csv.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"

void fc_append_printable(GString *out, const char *text)
{
    for (; *text; text++)
        if (g_ascii_iscntrl(*text))
            g_string_append_printf(out, "\\x%02x", *text);
        else
            g_string_append_c(out, *text);
}

void fc_append_paragraph(GString *out, const char *text)
{
    enum { WIDTH = 100 };
    g_auto(GStrv) words = fc_text_words(text, " ");
    long column = 0;
    for (char **word = words; *word; word++) {
        long length = g_utf8_strlen(*word, -1);
        bool breaks = column + 1 + length > WIDTH;
        if (column > 0)
            g_string_append_c(out, breaks ? '\n' : ' ');
        column = column > 0 && !breaks ? column + 1 + length : length;
        fc_append_printable(out, *word);
    }
    g_string_append(out, column ? "\n" : "");
}

void fc_append_sentences(GString *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fc_append_paragraph(out, text);
}

static char *plain_text(const json_t *value)
{
    if (!value || json_is_null(value))
        return g_strdup("");
    if (json_is_string(value))
        return g_strdup(json_string_value(value));
    if (!json_is_array(value))
        return json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    GString *joined = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(value); i++) {
        g_autofree char *item = plain_text(json_array_get(value, i));
        g_string_append_printf(joined, "%s%s", i ? " " : "", item);
    }
    return g_string_free(joined, FALSE);
}

static char *duration_text(double seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"days", 86400}, {"h", 3600}, {"min", 60}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (seconds >= 2 * units[i].seconds)
            return g_strdup_printf("%.1f %s", seconds / units[i].seconds, units[i].name);
    return g_strdup(fc_format_time(seconds).text);
}

char *fc_table_cell(const json_t *value, fc_show show)
{
    double number = json_number_value(value);
    switch (json_is_number(value) ? show : FC_SHOW_TEXT) {
    case FC_SHOW_COUNT:
        return g_strdup(fc_format_count((uint64_t)number).text);
    case FC_SHOW_SIZE:
        return g_strdup(fc_format_size((uint64_t)number).text);
    case FC_SHOW_TIME:
    case FC_SHOW_RANGE:
        return g_strdup(fc_format_time(number).text);
    case FC_SHOW_BANDWIDTH:
        return g_strdup(number > 0 ? fc_format_bandwidth(number).text : "-");
    case FC_SHOW_LINK_RATE:
        return g_strdup(fc_format_link_rate(number).text);
    case FC_SHOW_SHARE:
        return g_strdup_printf("%.1f%%", fabs(number) < 0.0005 ? 0 : 100 * number);
    case FC_SHOW_ERROR:
        return g_strdup_printf("%+.1f%%", 100 * number);
    case FC_SHOW_FACTOR:
        return g_strdup_printf("%.2fx", number);
    case FC_SHOW_RATE:
        return g_strdup(fc_format_rate(number).text);
    case FC_SHOW_MONEY:
        return g_strdup(fc_format_money(number).text);
    case FC_SHOW_DURATION:
        return duration_text(number);
    case FC_SHOW_MEMORY:
        return g_strdup_printf("%.1f GiB", number / (1 << 30));
    case FC_SHOW_TEXT:
        break;
    }
    g_autofree char *text =
        json_is_real(value) ? g_strdup_printf("%.6g", number) : plain_text(value);
    GString *printable = g_string_new(NULL);
    fc_append_printable(printable, text);
    return g_string_free(printable, FALSE);
}

char *fc_table_cell_in(const json_t *row, const fc_column *column)
{
    if (column->show != FC_SHOW_RANGE)
        return fc_table_cell(json_object_get(row, column->key), column->show);
    double low_s = fc_json_get_number(row, "range_low_s"),
           high_s = fc_json_get_number(row, "range_high_s");
    bool is_visible = high_s > 1.005 * low_s; /* in three digits */
    return g_strdup(is_visible ? fc_format_time_range(low_s, high_s).text : "");
}

/* The width of a column, or 0 when no row has it. */
static int column_width(const json_t *rows, const fc_column *column)
{
    long width = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        g_autofree char *cell = fc_table_cell_in(json_array_get(rows, i), column);
        width = MAX(width, g_utf8_strlen(cell, -1));
    }
    return width ? (int)MAX(width, g_utf8_strlen(column->heading, -1)) : 0;
}

void fc_table_write(GString *out, const json_t *rows, const fc_column *columns, size_t count)
{
    g_autofree int *widths = g_new(int, count);
    for (size_t j = 0; j < count; j++)
        widths[j] = column_width(rows, &columns[j]);
    for (size_t i = 0; i <= json_array_size(rows); i++) {
        g_autoptr(GString) line = g_string_new(NULL);
        for (size_t j = 0; j < count; j++) {
            if (widths[j] == 0)
                continue;
            g_autofree char *cell = i ? fc_table_cell_in(json_array_get(rows, i - 1), &columns[j])
                                      : g_strdup(columns[j].heading);
            int padding = widths[j] - (int)g_utf8_strlen(cell, -1);
            int before = columns[j].show == FC_SHOW_TEXT ? 0 : padding;
            g_string_append_printf(line, "%*s%s%*s  ", before, "", cell, padding - before, "");
        }
        g_string_append_printf(out, "%s\n", g_strchomp(line->str));
    }
}

/* A spreadsheet would run text that starts like a formula; an apostrophe keeps it text. */
static void write_csv_cell(GString *out, const char *text, bool is_text, bool first)
{
    bool guarded = is_text && *text && strchr("=+-@\t\r", *text);
    g_autofree char *cell = g_strconcat(guarded ? "'" : "", text, NULL);
    if (!first)
        g_string_append_c(out, ',');
    if (!strpbrk(cell, ",;\"\r\n")) {
        g_string_append(out, cell);
        return;
    }
    size_t start = out->len, length = csv_write(NULL, 0, cell, strlen(cell));
    csv_write(g_string_set_size(out, start + length)->str + start, length, cell, strlen(cell));
}

static json_t *flatten(json_t *row)
{
    json_t *flat = json_object(), *value = NULL;
    const char *key = NULL;
    json_object_foreach(row, key, value)
    {
        if (!json_is_object(value))
            json_object_set(flat, key, value);
    }
    json_object_foreach(row, key, value)
    {
        /* These objects have keys that the row also has, such as "congestion", so they get a
         * prefix. */
        for (void *entry = json_object_iter(value); entry;
             entry = json_object_iter_next(value, entry)) {
            bool is_bare =
                !g_strv_contains((const char *const[]){"breakdown", "late_rank", "slow_link",
                                                       "latency_budget", NULL},
                                 key);
            g_autofree char *name = g_strconcat(is_bare ? "" : key, is_bare ? "" : ".",
                                                json_object_iter_key(entry), NULL);
            if (!json_object_get(flat, name))
                json_object_set(flat, name, json_object_iter_value(entry));
        }
    }
    return flat;
}

json_t *fc_rows_of_jobs(const json_t *results)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(results); i++) {
        json_t *result = json_array_get(results, i), *jobs = json_object_get(result, "jobs");
        for (size_t j = 0; j < MAX(json_array_size(jobs), 1); j++) {
            json_t *row = json_copy(result);
            json_object_del(row, "jobs");
            /* These are of all the jobs together, so a job has its own or none. */
            if (jobs) {
                json_object_del(row, "samples_per_s");
                json_object_del(row, "speedup");
            }
            json_object_update(row, json_array_get(jobs, j));
            json_array_append_new(rows, row);
        }
    }
    return rows;
}

void fc_csv_write(GString *out, const json_t *results)
{
    g_autoptr(json_t) rows = fc_rows_of_jobs(results);
    g_autoptr(json_t) keys = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_object_update_missing_new(keys, flatten(json_array_get(rows, i)));
    for (size_t i = 0; i <= json_array_size(rows); i++) {
        g_autoptr(json_t) row = i ? flatten(json_array_get(rows, i - 1)) : NULL;
        for (void *entry = json_object_iter(keys); entry;
             entry = json_object_iter_next(keys, entry)) {
            const char *key = json_object_iter_key(entry);
            const json_t *value = json_object_get(row, key);
            g_autofree char *text = i ? plain_text(value) : g_strdup(key);
            write_csv_cell(out, text, !json_is_number(value), entry == json_object_iter(keys));
        }
        g_string_append_c(out, '\n');
    }
}
