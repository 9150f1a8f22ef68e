/* The public functions of results. */
#include "lib/entry.h"

#include <math.h>

struct fc_results {
    json_t *rows;
    char *json;
    GPtrArray *warnings; /* may be NULL */
};

fc_results *fc_results_new(fc_diagnostics *diagnostics, json_t *rows)
{
    g_autoptr(json_t) document = json_pack("{sisO}", "version", 1, "results", rows);
    fc_results results = {json_incref(rows), fc_json_print(document),
                          g_steal_pointer(&diagnostics->warnings)};
    return g_memdup2(&results, sizeof results);
}

void fc_results_free(fc_results *results)
{
    if (!results)
        return;
    json_decref(results->rows);
    g_free(results->json);
    g_clear_pointer(&results->warnings, g_ptr_array_unref);
    g_free(results);
}

size_t fc_results_count(const fc_results *results)
{
    return results ? json_array_size(results->rows) : 0;
}

/* A varied key has dots of its own, so the rest of a path is tried whole first. */
static const json_t *find(const json_t *within, const char *path)
{
    g_auto(GStrv) halves = g_strsplit(path, ".", 2);
    guint64 index = 0;
    if (json_object_get(within, path) || !halves[0])
        return json_object_get(within, path);
    const json_t *inner = g_ascii_string_to_unsigned(halves[0], 10, 0, SIZE_MAX, &index, NULL)
                              ? json_array_get(within, index)
                              : json_object_get(within, halves[0]);
    return inner && halves[1] ? find(inner, halves[1]) : inner;
}

static const json_t *value_of(const fc_results *results, size_t index, const char *key)
{
    return results && key ? find(json_array_get(results->rows, index), key) : NULL;
}

double fc_results_number(const fc_results *results, size_t index, const char *key)
{
    const json_t *value = value_of(results, index, key);
    return json_is_number(value)    ? json_number_value(value)
           : json_is_boolean(value) ? (double)json_is_true(value)
                                    : NAN;
}

const char *fc_results_text(const fc_results *results, size_t index, const char *key)
{
    return json_string_value(value_of(results, index, key));
}

const char *fc_results_json(const fc_results *results)
{
    return results ? results->json : NULL;
}

const char *fc_results_warning(const fc_results *results, size_t index)
{
    return results && results->warnings && index < results->warnings->len
               ? results->warnings->pdata[index]
               : NULL;
}
