/* Reads the rows of a CSV file, as typed or as a spreadsheet saves it. */
#include "validate/readers/sheet.h"

#include <csv.h>
#include <string.h>

#include "base/names.h"
#include "base/text.h"

typedef struct {
    const fc_sheet_format *format;
    fc_diagnostics *diagnostics;
    GPtrArray *curves;
    guint first_curve;
    fc_position at;
    char separator;
    GPtrArray *cells;           /* of the row being read */
    GPtrArray *meanings;        /* the column of each cell, or NULL; empty before the header */
    bool decimal_comma, dotted; /* whether a figure had a decimal comma, or read like 1.234 */
    bool decimal_point;         /* some figure has a point that cannot stand for thousands */
} table;

static const char *column_of(const fc_sheet_format *format, const char *name)
{
    for (const char *const(*alias)[2] = format->aliases; (*alias)[0]; alias++)
        if (fc_name_equal(name, (*alias)[0]))
            return (*alias)[1];
    int index = fc_name_index(name, format->columns);
    g_auto(GStrv) columns = index < 0 ? NULL : g_strsplit(format->columns, " ", -1);
    return columns ? g_intern_string(columns[index]) : NULL;
}

static bool is_header_column(const fc_sheet_format *format, const char *column)
{
    return column && fc_name_index(column, format->header_columns) >= 0;
}

/* Matches a line with any name of one of the `header_columns`, with '-', '_' or ' ' between its
 * words. The caller frees it. */
static char *header_pattern(const fc_sheet_format *format)
{
    g_autoptr(GString) names = g_string_new(format->header_columns);
    g_string_replace(names, " ", "|", 0);
    for (const char *const(*alias)[2] = format->aliases; (*alias)[0]; alias++) {
        g_autofree char *literal = g_regex_escape_string((*alias)[0], -1);
        if (is_header_column(format, (*alias)[1]))
            g_string_append_printf(names, "|%s", literal);
    }
    g_string_replace(names, "_", "[-_ ]", 0);
    return g_strdup_printf("^(?!#)(?=.*[,;\\t|])(.*[,;\\t|])? *\"? *(%s) *\"? *([,;\\t|].*)?$",
                           names->str);
}

static const char *find_header(const fc_sheet_format *format, const char *text, char *separator)
{
    g_autofree char *pattern = header_pattern(format);
    g_autoptr(GRegex) header = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int start = 0;
    if (!g_regex_match(header, text, 0, &match) || !g_match_info_fetch_pos(match, 0, &start, NULL))
        return NULL;
    *separator = *strpbrk(text + start, ",;\t|");
    return text + start;
}

bool fc_sheet_recognise(const fc_sheet_format *format, const char *text)
{
    char separator = 0;
    return find_header(format, text, &separator);
}

static void read_header(table *self)
{
    g_autoptr(fc_value) header = fc_value_new(FC_MAP, self->at);
    g_ptr_array_set_size(self->meanings, 0);
    for (guint i = 0; i < self->cells->len; i++) {
        const char *name = self->cells->pdata[i], *meaning = column_of(self->format, name);
        g_autofree char *hint = meaning ? NULL : fc_name_hint(name, self->format->columns);
        if (!meaning && *name)
            fc_warn(self->diagnostics, self->at, "the column '%s' is ignored; %s", name, hint);
        else if (meaning && fc_value_get(header, meaning))
            fc_fail(self->diagnostics, self->at, "the column '%s' is given twice; keep one", name);
        else if (meaning)
            fc_value_set_text(&header, meaning, name, self->at);
        g_ptr_array_add(self->meanings, (char *)meaning);
    }
    self->format->check_header(self->diagnostics, header);
}

static bool looks_like(const char *text, const char *pattern)
{
    return g_regex_match_simple(pattern, text, 0, 0);
}

/* Rewrites a number from a spreadsheet's locale in place: 1.234,5 and 1'234.5 become 1234.5. */
static void normalise(table *self, char *text, bool whole)
{
    if (!text[strspn(text, "0123456789")] ||
        (self->separator == ',' && !whole && !text[strspn(text, "0123456789.")]))
        return;
    bool point_groups = looks_like(text, "^[1-9]\\d{0,2}(\\.\\d{3})+(,\\d+)?$");
    bool comma_groups = looks_like(text, "^[1-9]\\d{0,2}(,\\d{3})+(\\.\\d+)?$");
    bool one_mark = strpbrk(text, ".,") == MAX(strrchr(text, '.'), strrchr(text, ','));
    if (whole && looks_like(text, "^\\d[.,]\\d+E\\+"))
        fc_fail(self->diagnostics, self->at,
                "a spreadsheet has rounded '%s'; save the column as whole numbers", text);
    bool doubtful = whole ? point_groups && g_str_has_suffix(text, ".000") : comma_groups;
    if (one_mark && doubtful && (whole || !self->decimal_comma))
        fc_fail(self->diagnostics, self->at,
                "the mark in '%s' could stand for decimals or for "
                "thousands; write a decimal point and no thousands",
                text);
    if (one_mark && point_groups && !whole && self->separator == ';' && !self->decimal_point &&
        !self->decimal_comma)
        fc_fail(self->diagnostics, self->at,
                "in a file with semicolons, the point in '%s' could stand for thousands; write the "
                "figures without thousands, "
                "or with another number of decimals than three",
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
        fc_fail(self->diagnostics, self->at,
                "the figures mix decimal commas with numbers like 1.234, "
                "which could be thousands; write decimal points throughout");
}

static void read_row(table *self)
{
    g_autoptr(fc_value) row = fc_value_new(FC_MAP, self->at);
    for (guint i = 0; i < self->cells->len; i++) {
        char *cell = self->cells->pdata[i];
        const char *meaning = i < self->meanings->len ? self->meanings->pdata[i] : NULL;
        if (*cell && i >= self->meanings->len)
            fc_fail(self->diagnostics, self->at,
                    "this row has more cells than the header; a number with a "
                    "decimal comma needs quotes or a point");
        if (!*cell || !meaning)
            continue;
        bool whole = fc_name_index(meaning, self->format->whole) >= 0;
        if (whole || fc_name_index(meaning, self->format->decimal) >= 0)
            normalise(self, cell, whole);
        fc_value_set_text(&row, meaning, cell, self->at);
    }
    self->format->read_row(self->diagnostics, row, self->curves, self->first_curve);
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
        is_header |= g_ascii_isalpha(*(char *)self->cells->pdata[i]) &&
                     is_header_column(self->format, column_of(self->format, self->cells->pdata[i]));
    }
    if (is_header) {
        read_header(self);
    } else if (!blank && *(char *)self->cells->pdata[0] != '#') {
        read_row(self);
    }
    g_ptr_array_set_size(self->cells, 0);
}

void fc_sheet_read(const fc_sheet_format *format, fc_diagnostics *diagnostics, const char *path,
                   const char *text, GPtrArray *curves)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) meanings = g_ptr_array_new();
    table self = {format, diagnostics, curves,   curves->len, {g_intern_string(path), 1, 1},
                  ',',    cells,       meanings, false,       false,
                  false};
    const char *header = find_header(format, text, &self.separator);
    self.decimal_comma = self.separator != ',' && looks_like(header, "\\d,(\\d{1,2}|\\d{4,})\\b");
    self.decimal_point = looks_like(
        header, "(?m)(^|;)[ \"]*(\\d+\\.(\\d{1,2}|\\d{4,})|(0|\\d{4,})\\.\\d+)[ \"]*(;|$)");
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)self.separator);
    for (const char *line = text; *line && fc_is_ok(diagnostics); self.at.line++) {
        size_t length = strcspn(line, "\n");
        length += line[length] == '\n';
        if (line >= header && *line != '#')
            csv_parse(&parser, line, length, end_cell, end_row, &self);
        line += length;
    }
    self.at.line--;
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(&parser, end_cell, end_row, &self))
        fc_fail(diagnostics, self.at, "a quoted cell never ends; close the quote");
    csv_free(&parser);
}
