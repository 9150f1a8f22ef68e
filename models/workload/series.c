/* Reads the lists and ranges that a key may have, and multiplies them into points. */
#include "models/workload/series.h"

#include <string.h>

#include "base/limits.h"
#include "base/text.h"

void fc_points_multiply(fc_diagnostics *diagnostics, GPtrArray *points, const char *key,
                        const fc_value *values)
{
    if (!values)
        return;
    guint old_count = points->len;
    if ((uint64_t)old_count * fc_value_count(values) > FC_MAX_POINTS)
        fc_fail(diagnostics, values->at, "the sweep is above the limit of a million points");
    for (guint i = 0; i < old_count && fc_is_ok(diagnostics); i++)
        for (guint j = 0; j < fc_value_count(values); j++) {
            fc_value *point = fc_value_ref(points->pdata[i]);
            fc_value_set(&point, key, fc_value_item(values, j));
            g_ptr_array_add(points, point);
        }
    g_ptr_array_remove_range(points, 0, old_count);
}

static void append_range(fc_diagnostics *diagnostics, fc_value *series, const char *text,
                         fc_position at, fc_parser *parse)
{
    g_auto(GStrv) ends = g_strsplit(text, "..", 2);
    g_autoptr(fc_value) first = fc_value_scalar(g_strstrip(ends[0]), at);
    g_autoptr(fc_value) last = fc_value_scalar(g_strstrip(ends[1]), at);
    double low = fc_read_quantity(diagnostics, first, NULL, parse, 0);
    double high = fc_read_quantity(diagnostics, last, NULL, parse, 0);
    if (low > high)
        fc_fail(diagnostics, at, "the range '%s' runs backwards; put the smaller end first", text);
    while (low <= high && fc_is_ok(diagnostics)) {
        fc_value_append(series, NULL, fc_value_scalar(fc_format_exact(low).text, at));
        low = low > 0 ? 2 * low : 1;
    }
}

/* Whether the commas may belong to a number, as in "1,024" or "1,5 MiB", and not to a list. */
static bool has_thousands(const char *text)
{
    return g_regex_match_simple(
        "^\\d{1,3}(,\\d{3})*,0\\d\\d(,\\d{3})*$|^\\d,\\d{3}$|^\\d,\\d ?[A-Za-z]+$", text, 0, 0);
}

fc_value *fc_series_read(fc_diagnostics *diagnostics, const fc_value *value, fc_parser *parse)
{
    if (!fc_read_list(diagnostics, value, NULL))
        return NULL;
    g_autoptr(fc_value) series = fc_value_new(FC_LIST, value->at);
    for (guint i = 0; i < fc_value_count(value) && fc_is_ok(diagnostics); i++) {
        const fc_value *item = fc_read_scalar(diagnostics, fc_value_item(value, i), NULL);
        if (!item)
            break;
        if (strchr(item->text, ',') && has_thousands(item->text))
            fc_fail(diagnostics, item->at,
                    "'%s' could be one number or a list; write a number "
                    "without a comma, or a list as [a, b]",
                    item->text);
        g_auto(GStrv) words = fc_text_words(item->text, ",");
        for (char **word = words; *word; word++)
            if (parse && strstr(*word, ".."))
                append_range(diagnostics, series, *word, item->at, parse);
            else
                fc_value_append(series, NULL, fc_value_scalar(g_strstrip(*word), item->at));
        if (fc_value_count(series) > FC_MAX_POINTS)
            fc_fail(diagnostics, value->at, "the sweep is above the limit of a million points");
    }
    if (fc_value_count(series) == 0)
        fc_fail(diagnostics, value->at, "the list is empty; give at least one value");
    return fc_is_ok(diagnostics) ? g_steal_pointer(&series) : NULL;
}
