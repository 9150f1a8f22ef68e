/* Gathers a report's paragraphs and tables, and lays them out for the terminal or for a page. */
#include "cli/report/report.h"

/* A browser is slow to draw a longer table. */
enum { MOST_PAGE_ROWS = 2000 };

typedef struct {
    int part;
    fc_text_role role; /* of a paragraph */
    char *text;        /* or a table's title */
    json_t *rows;      /* NULL for a paragraph */
    GArray *columns;
} block;

static void free_block(void *memory)
{
    block *self = memory;
    g_free(self->text);
    json_decref(self->rows);
    g_clear_pointer(&self->columns, g_array_unref);
    g_free(self);
}

void fc_report_add_text(fc_report *report, fc_text_role role, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    block one = {report->part, role, g_strdup_vprintf(format, arguments), NULL, NULL};
    va_end(arguments);
    g_ptr_array_add(report->blocks, g_memdup2(&one, sizeof one));
}

void fc_report_add_table(fc_report *report, const char *title, json_t *rows,
                         const fc_column *columns, size_t count)
{
    if (json_array_size(rows) == 0)
        return;
    block one = {.part = report->part,
                 .text = g_strdup(title),
                 .rows = json_incref(rows),
                 .columns = g_array_new(FALSE, FALSE, sizeof(fc_column))};
    for (size_t i = 0; i < count; i++) {
        fc_column kept = {g_intern_string(columns[i].key), g_intern_string(columns[i].heading),
                          columns[i].show};
        g_array_append_val(one.columns, kept);
    }
    g_ptr_array_add(report->blocks, g_memdup2(&one, sizeof one));
}

static GPtrArray *gather(fc_reporter *reporter, const json_t *document, bool is_for_page)
{
    fc_report report = {g_ptr_array_new_with_free_func(free_block), is_for_page, FC_WHOLE_DOCUMENT};
    reporter(&report, document);
    return report.blocks;
}

/* No blank line comes between the sentences of one answer, or between the remarks on one table. */
static bool continues(const block *one, const block *before)
{
    return !one->rows && !before->rows && one->part == before->part && one->role == before->role &&
           (one->role == FC_TEXT_LEAD || one->role == FC_TEXT_REMARK);
}

void fc_report_write(GString *out, fc_reporter *reporter, const json_t *document)
{
    g_autoptr(GPtrArray) blocks = gather(reporter, document, false);
    for (guint i = 0; i < blocks->len; i++) {
        const block *one = blocks->pdata[i];
        if (i > 0 && !continues(one, blocks->pdata[i - 1]))
            g_string_append_c(out, '\n');
        if (one->rows) {
            fc_table_write(out, one->rows, (const fc_column *)(void *)one->columns->data,
                           one->columns->len);
        } else if (one->role == FC_TEXT_HEADING) {
            fc_append_printable(out, one->text);
            g_string_append_c(out, '\n');
        } else {
            fc_append_paragraph(out, one->text);
        }
    }
}

/* NULL when no row has the column. */
static json_t *pack_column(const json_t *rows, size_t count, const fc_column *column)
{
    g_autoptr(json_t) cells = json_array();
    bool is_used = false;
    for (size_t i = 0; i < count; i++) {
        g_autofree char *cell = fc_table_cell_in(json_array_get(rows, i), column);
        is_used |= *cell != '\0';
        json_array_append_new(cells, fc_json_text(cell));
    }
    return is_used ? json_pack("{sosbsO}", "heading", fc_json_text(column->heading), "is_text",
                               column->show == FC_SHOW_TEXT, "cells", cells)
                   : NULL;
}

static json_t *pack_table(const block *table)
{
    size_t all = json_array_size(table->rows), count = MIN(all, MOST_PAGE_ROWS);
    json_t *columns = json_array(), *marked = json_array();
    for (guint i = 0; i < table->columns->len; i++)
        json_array_append_new(
            columns, pack_column(table->rows, count, &g_array_index(table->columns, fc_column, i)));
    for (size_t i = 0; i < count; i++) {
        const char *mark = fc_json_get_text(json_array_get(table->rows, i), "mark");
        if (mark && *mark == '*')
            json_array_append_new(marked, json_integer((json_int_t)i));
    }
    return json_pack("{sososI}", "columns", columns, "marked", marked, "row_count",
                     (json_int_t)all);
}

json_t *fc_report_pack(fc_reporter *reporter, const json_t *document)
{
    static const char *const roles[] = {[FC_TEXT_LEAD] = "lead",
                                        [FC_TEXT_HEADING] = "heading",
                                        [FC_TEXT_REMARK] = "remark",
                                        [FC_TEXT_NOTE] = "note"};
    g_autoptr(GPtrArray) blocks = gather(reporter, document, true);
    json_t *packed = json_array();
    for (guint i = 0; i < blocks->len; i++) {
        const block *one = blocks->pdata[i];
        json_array_append_new(
            packed, json_pack("{sssisoso*}", "role", one->rows ? "table" : roles[one->role], "part",
                              one->part, "text", fc_json_text(one->text ? one->text : ""), "table",
                              one->rows ? pack_table(one) : NULL));
    }
    return packed;
}
