/* Reads the project's CSV of measurements, as typed or as a spreadsheet saves it. */
#include <csv.h>
#include <string.h>

#include "base/names.h"
#include "base/text.h"
#include "validate/curve.h"

enum {
    COLLECTIVE,
    ALGORITHM,
    LIBRARY,
    NODES,
    RANKS,
    METHOD,
    BUFFERS,
    WINDOW,
    ITERATIONS,
    DATATYPE,
    SCHEDULE,
    BYTES,
    TIME,
    COLUMN_COUNT
};
static const char *const columns[] = {
    "collective", "algorithm",  "library",  "nodes",    "ranks", "method", "buffers",
    "window",     "iterations", "datatype", "schedule", "bytes", "time_us"};

typedef struct {
    fc_reader *reader;
    GPtrArray *curves;
    fc_position at;
    char separator;
    GPtrArray *cells;           /* of the row being read */
    GArray *meanings;           /* the column of each cell, or -1; empty before the header */
    fc_curve *curve;            /* of the last row */
    bool decimal_comma, dotted; /* whether a time had a decimal comma, or read like 1.234 */
} table;

/* The header is the first line with a cell "collective"; lines above it are a title. */
static const char *find_header(const char *text, char *separator)
{
    g_autoptr(GRegex) header =
        g_regex_new("^(?!#)(?=.*[,;\\t|])(.*[,;\\t|])? *\"? *collective *\"? *([,;\\t|].*)?$",
                    G_REGEX_CASELESS | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int start = 0;
    if (!g_regex_match(header, text, 0, &match) || !g_match_info_fetch_pos(match, 0, &start, NULL))
        return NULL;
    *separator = *strpbrk(text + start, ",;\t|");
    return text + start;
}

static bool recognise(const char *text)
{
    char separator = 0;
    return strcasestr(text, "collective") && find_header(text, &separator);
}

static void read_header(table *self)
{
    g_autofree char *known = FC_NAMES_OF(columns);
    bool present[COLUMN_COUNT] = {false};
    for (guint i = 0; i < self->cells->len; i++) {
        const char *name = self->cells->pdata[i];
        int meaning = fc_name_equal(name, "time (us)") ? TIME : fc_name_index(name, known);
        g_autofree char *hint = meaning < 0 ? fc_name_hint(name, known) : NULL;
        if (meaning < 0 && *name)
            fc_reader_warn(self->reader, self->at, "the column '%s' is ignored; %s", name, hint);
        else if (meaning >= 0 && present[meaning])
            fc_reader_fail(self->reader, self->at, "the column '%s' is given twice; keep one",
                           name);
        else if (meaning >= 0)
            present[meaning] = true;
        g_array_append_val(self->meanings, meaning);
    }
    for (int column = BYTES; column <= TIME; column++)
        if (!present[column])
            fc_reader_fail(self->reader, self->at,
                           "the header lacks the column '%s'; it should read "
                           "collective,nodes,ranks,bytes,time_us",
                           columns[column]);
}

static bool looks_like(const char *text, const char *pattern)
{
    return g_regex_match_simple(pattern, text, 0, 0);
}

/* Rewrites a number from a spreadsheet's locale, in place. */
static void normalise(table *self, char *text, bool whole)
{
    if (!text[strspn(text, "0123456789")] ||
        (self->separator == ',' && !whole && !text[strspn(text, "0123456789.")]))
        return;
    bool point_groups = looks_like(text, "^[1-9]\\d{0,2}(\\.\\d{3})+(,\\d+)?$");
    bool comma_groups = looks_like(text, "^[1-9]\\d{0,2}(,\\d{3})+(\\.\\d+)?$");
    bool one_mark = strpbrk(text, ".,") == MAX(strrchr(text, '.'), strrchr(text, ','));
    if (whole && looks_like(text, "^\\d[.,]\\d+E\\+"))
        fc_reader_fail(self->reader, self->at,
                       "a spreadsheet has rounded '%s'; save the column as whole numbers", text);
    bool doubtful = whole ? point_groups && g_str_has_suffix(text, ".000") : comma_groups;
    if (one_mark && doubtful && (whole || !self->decimal_comma))
        fc_reader_fail(self->reader, self->at,
                       "the mark in '%s' could stand for decimals or for "
                       "thousands; write a decimal point and no thousands",
                       text);
    bool grouped = (point_groups || comma_groups) && (whole || !one_mark);
    self->dotted |= !whole && point_groups && one_mark;
    char *to = text;
    for (const char *from = text; *from; from++) {
        bool spacer = (*from == ' ' || *from == '\'') && looks_like(from + 1, "^\\W*\\d{3}");
        if (spacer || (grouped && *from == (point_groups ? '.' : ',')))
            continue;
        self->decimal_comma |= *from == ',';
        *to++ = (char)(*from == ',' ? '.' : *from);
    }
    *to = '\0';
    if (self->dotted && self->decimal_comma)
        fc_reader_fail(self->reader, self->at,
                       "the times mix decimal commas with numbers like 1.234, "
                       "which could be thousands; write decimal points throughout");
}

static bool has_facts(const fc_curve *curve, const fc_value *row)
{
    for (int column = 0; column < BYTES; column++) {
        const fc_value *old = fc_value_get(curve->facts, columns[column]),
                       *new = fc_value_get(row, columns[column]);
        if (g_strcmp0(old ? old->text : NULL, new ? new->text : NULL))
            return false;
    }
    return true;
}

static void read_row(table *self)
{
    fc_reader *reader = self->reader;
    g_autoptr(fc_value) row = fc_value_new(FC_MAP, self->at);
    for (guint i = 0; i < self->cells->len; i++) {
        char *cell = self->cells->pdata[i];
        int meaning = i < self->meanings->len ? g_array_index(self->meanings, int, i) : -1;
        if (*cell && i >= self->meanings->len)
            fc_reader_fail(reader, self->at,
                           "this row has more cells than the header; a number with a "
                           "decimal comma needs quotes or a point");
        if (meaning == NODES || meaning == RANKS || meaning >= BYTES)
            normalise(self, cell, meaning != TIME);
        if (*cell && meaning >= 0)
            fc_value_set_text(&row, columns[meaning], cell, self->at);
    }
    const fc_value *collective = fc_value_get(row, "collective");
    bool sizeless = collective && fc_name_equal(collective->text, "barrier");
    for (int column = sizeless ? TIME : BYTES; column <= TIME; column++)
        if (!fc_value_get(row, columns[column]))
            fc_reader_fail(reader, self->at,
                           "this row has no %s; fill it in, or start the line with # "
                           "to leave it out",
                           columns[column]);
    fc_sample sample = {fc_read_size(reader, row, "bytes", 0),
                        fc_read_quantity(reader, row, "time_us", fc_parse_number, 1) / 1e6};
    if (!self->curve || !has_facts(self->curve, row)) {
        self->curve = fc_curve_add(self->curves, self->at);
        for (int column = 0; column < BYTES; column++)
            fc_value_set(&self->curve->facts, columns[column], fc_value_get(row, columns[column]));
    }
    if (!fc_curve_add_sample(self->curve, sample))
        fc_reader_warn(reader, self->at, "skipped a row " FC_TIMELESS_ROW);
}

static void end_cell(void *bytes, size_t length, void *context)
{
    table *self = context;
    g_autofree char *raw = g_strndup(length ? bytes : "", length);
    /* Compatibility forms turn no-break spaces into spaces. */
    g_ptr_array_add(self->cells, g_strstrip(g_utf8_normalize(raw, -1, G_NORMALIZE_NFKC)));
}

static void end_row(int terminator G_GNUC_UNUSED, void *context)
{
    table *self = context;
    bool blank = true, is_header = false;
    for (guint i = 0; i < self->cells->len; i++) {
        blank &= !*(char *)self->cells->pdata[i];
        is_header |= fc_name_equal(self->cells->pdata[i], "collective");
    }
    if (is_header) {
        g_array_set_size(self->meanings, 0);
        read_header(self);
    } else if (!blank && *(char *)self->cells->pdata[0] != '#') {
        read_row(self);
    }
    g_ptr_array_set_size(self->cells, 0);
}

static void read_table(fc_reader *reader, const char *path, char *text, GPtrArray *curves)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) meanings = g_array_new(FALSE, FALSE, sizeof(int));
    table self = {reader, curves, {g_intern_string(path), 1, 1}, ',', cells, meanings, NULL,
                  false,  false};
    const char *header = find_header(text, &self.separator);
    self.decimal_comma = self.separator != ',' && looks_like(header, "\\d,(\\d{1,2}|\\d{4,})\\b");
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)self.separator);
    for (const char *line = text; *line && fc_reader_ok(reader); self.at.line++) {
        size_t length = strcspn(line, "\n");
        length += line[length] == '\n';
        if (line >= header && *line != '#')
            csv_parse(&parser, line, length, end_cell, end_row, &self);
        line += length;
    }
    self.at.line--;
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(&parser, end_cell, end_row, &self))
        fc_reader_fail(reader, self.at, "a quoted cell never ends; close the quote");
    csv_free(&parser);
}

const fc_log_format fc_log_csv = {"Fabricast's CSV", false, recognise, read_table};
