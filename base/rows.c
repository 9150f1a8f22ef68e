/* Queries and edits on an array of objects. */
#include "base/rows.h"

bool fc_rows_differ(const json_t *rows, const char *key)
{
    const json_t *first = json_object_get(json_array_get(rows, 0), key);
    for (size_t i = 1; i < json_array_size(rows); i++) {
        const json_t *value = json_object_get(json_array_get(rows, i), key);
        if (value != first && !json_equal(value, first))
            return true;
    }
    return false;
}

double fc_rows_largest(const json_t *rows, const char *key)
{
    double most = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        most = MAX(most, fc_json_get_number(json_array_get(rows, i), key));
    return most;
}

bool fc_rows_any_have(const json_t *rows, const char *key)
{
    bool found = false;
    for (size_t i = 0; i < json_array_size(rows) && !found; i++)
        found = json_object_get(json_array_get(rows, i), key);
    return found;
}

bool fc_rows_any_true(const json_t *rows, const char *key)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (json_is_true(json_object_get(json_array_get(rows, i), key)))
            return true;
    return false;
}

json_t *fc_rows_where(const json_t *rows, const char *key, const char *text)
{
    json_t *found = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (g_strcmp0(fc_json_get_text(json_array_get(rows, i), key), text) == 0)
            json_array_append(found, json_array_get(rows, i));
    return found;
}

json_t *fc_rows_sorted(const json_t *rows, GCompareFunc compare)
{
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(rows); i++)
        g_ptr_array_add(order, json_array_get(rows, i));
    g_ptr_array_sort(order, compare);
    json_t *sorted = json_array();
    for (guint i = 0; i < order->len; i++)
        json_array_append(sorted, order->pdata[i]);
    return sorted;
}

void fc_rows_drop(const json_t *rows, const char *keys)
{
    g_auto(GStrv) names = g_strsplit(keys, " ", -1);
    for (size_t i = 0; i < json_array_size(rows); i++)
        for (char **name = names; *name; name++)
            json_object_del(json_array_get(rows, i), *name);
}
