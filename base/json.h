/* Short forms over Jansson, whose objects hold the results. */
#pragma once

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* A JSON string of any bytes, since file names need not be UTF-8. */
static inline json_t *fc_json_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

/* A count as an integer or, past what one holds, as a real. */
static inline json_t *fc_json_count(double count)
{
    return count < 0x1p63 ? json_integer((json_int_t)count) : json_real(count);
}

/* A document as the commands print it. The caller frees it. */
static inline char *fc_json_print(const json_t *document)
{
    return json_dumps(document, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
}

/* 0 and NULL when the key is missing. */
static inline double fc_json_get_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static inline const char *fc_json_get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}
