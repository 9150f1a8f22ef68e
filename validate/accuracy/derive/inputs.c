/* The input files: whose they are, and the rows of a CSV that `fabricast validate` wrote. */
#include <csv.h>

#include "validate/accuracy/derive/derive.h"

const char *fc_machine_of(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    name[strcspn(name, "-.")] = '\0';
    return g_intern_string(name);
}

typedef struct {
    json_t *header, *cells, *rows;
} sheet;

/* A number or a Boolean is JSON as it stands, and anything else is text. */
static void add_cell(void *text, size_t length, void *context)
{
    json_t *value = length ? json_loadb(text, length, JSON_DECODE_ANY, NULL) : json_null();
    json_array_append_new(((sheet *)context)->cells, value ? value : json_stringn(text, length));
}

static void end_row(int terminator G_GNUC_UNUSED, void *context)
{
    sheet *self = context;
    if (json_array_size(self->header) == 0) {
        json_array_extend(self->header, self->cells);
    } else {
        json_t *row = json_object();
        for (size_t i = 0; i < json_array_size(self->header); i++)
            json_object_set(row, json_string_value(json_array_get(self->header, i)),
                            json_array_get(self->cells, i));
        json_array_append_new(self->rows, row);
    }
    json_array_clear(self->cells);
}

json_t *fc_read_csv_rows(fc_diagnostics *diagnostics, const char *path)
{
    g_autofree char *text = NULL;
    gsize length = 0;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(path, &text, &length, &error)) {
        fc_fail(diagnostics, FC_NOWHERE, "%s", error->message);
        return NULL;
    }
    g_autoptr(json_t) header = json_array(), cells = json_array();
    sheet self = {header, cells, json_array()};
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_parse(&parser, text, length, add_cell, end_row, &self);
    csv_fini(&parser, add_cell, end_row, &self);
    csv_free(&parser);
    return self.rows;
}
