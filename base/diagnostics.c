/* Collects errors and warnings, and reads single typed values out of a tree. */
#include "base/diagnostics.h"

#include <math.h>
#include <string.h>

#include "base/names.h"

void fc_diagnostics_clear(fc_diagnostics *diagnostics)
{
    g_clear_error(&diagnostics->error);
    g_clear_pointer(&diagnostics->warnings, g_ptr_array_unref);
}

G_GNUC_PRINTF(2, 0)
static char *located(fc_position at, const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    if (!at.source)
        return g_steal_pointer(&message);
    if (at.line == 0)
        return g_strdup_printf("%s: %s", at.source, message);
    return g_strdup_printf("%s:%d:%d: %s", at.source, at.line, at.column, message);
}

void fc_fail(fc_diagnostics *diagnostics, fc_position at, const char *format, ...)
{
    if (diagnostics->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = located(at, format, arguments);
    va_end(arguments);
    diagnostics->error = g_error_new_literal(FC_ERROR, FC_ERROR_INPUT, message);
}

void fc_diagnostics_take_error(fc_diagnostics *diagnostics, fc_diagnostics *other)
{
    if (!diagnostics->error)
        diagnostics->error = g_steal_pointer(&other->error);
}

void fc_warn(fc_diagnostics *diagnostics, fc_position at, const char *format, ...)
{
    enum { MOST_WARNINGS = 50 };
    if (!diagnostics->warnings)
        diagnostics->warnings = g_ptr_array_new_with_free_func(g_free);
    if (diagnostics->warnings->len > MOST_WARNINGS)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = located(at, format, arguments);
    va_end(arguments);
    if (g_ptr_array_find_with_equal_func(diagnostics->warnings, message, g_str_equal, NULL))
        return;
    bool full = diagnostics->warnings->len == MOST_WARNINGS;
    g_ptr_array_add(diagnostics->warnings,
                    g_strdup(full ? "further warnings are left out" : message));
}

void fc_fail_unknown(fc_diagnostics *diagnostics, const fc_value *name, const char *what,
                     const char *known)
{
    g_autofree char *hint = fc_name_hint(name->text, known);
    fc_fail(diagnostics, name->at, "unknown %s '%s'; %s", what, name->text, hint);
}

void fc_read_version(fc_diagnostics *diagnostics, const fc_value *map)
{
    int version = fc_read_int(diagnostics, map, "version", 1, INT_MAX, 1);
    if (version != 1)
        fc_fail(diagnostics, fc_value_get(map, "version")->at,
                "format version %d needs a later Fabricast; this one reads version 1", version);
}

const fc_value *fc_read_required(fc_diagnostics *diagnostics, const fc_value *map, const char *key,
                                 const char *example)
{
    const fc_value *value = fc_value_get(map, key);
    if (!value)
        fc_fail(diagnostics, map ? map->at : FC_NOWHERE, "'%s' is missing; add it, as in '%s: %s'",
                key, key, example);
    return value;
}

void fc_read_unused(fc_diagnostics *diagnostics, const fc_value *map, const char *keys,
                    const char *why)
{
    for (guint i = 0; map && map->keys && i < map->keys->len; i++) {
        const fc_value *key = fc_value_key(map, i);
        if (fc_name_index(key->text, keys) >= 0)
            fc_warn(diagnostics, fc_value_item(map, i)->at, "'%s' has no effect %s", key->text,
                    why);
    }
}

const fc_value *fc_read_scalar(fc_diagnostics *diagnostics, const fc_value *map, const char *key)
{
    const fc_value *value = key ? fc_value_get(map, key) : map;
    if (!value || (value->text && *value->text))
        return value;
    g_autofree char *name = key ? g_strdup_printf("'%s'", key) : g_strdup("this");
    if (value->text)
        fc_fail(diagnostics, value->at, "%s has no value; give one or remove it", name);
    else
        fc_fail(diagnostics, value->at, "%s takes a single value, not a %s", name,
                value->keys ? "mapping" : "list");
    return NULL;
}

const fc_value *fc_read_list(fc_diagnostics *diagnostics, const fc_value *map, const char *key)
{
    const fc_value *value = key ? fc_value_get(map, key) : map;
    if (!value || value->kind != FC_MAP)
        return value;
    fc_fail(diagnostics, value->at,
            "'%s' takes a list, not a mapping; write [a, b] or start "
            "each item with '- '",
            key ? key : "this");
    return NULL;
}

const char *fc_read_text(fc_diagnostics *diagnostics, const fc_value *map, const char *key,
                         const char *fallback)
{
    const fc_value *value = fc_read_scalar(diagnostics, map, key);
    return value ? value->text : fallback;
}

double fc_read_quantity(fc_diagnostics *diagnostics, const fc_value *map, const char *key,
                        fc_parser *parse, double fallback)
{
    const fc_value *value = fc_read_scalar(diagnostics, map, key);
    if (!value)
        return fallback;
    if (value->is_number)
        return value->number;
    g_autoptr(GError) error = NULL;
    double quantity = 0;
    if (parse(value->text, &quantity, &error))
        return quantity;
    fc_fail(diagnostics, value->at, "%s", error->message);
    return fallback;
}

uint64_t fc_read_size(fc_diagnostics *diagnostics, const fc_value *map, const char *key,
                      uint64_t fallback)
{
    double bytes = fc_read_quantity(diagnostics, map, key, fc_parse_size, -1);
    return bytes < 0 ? fallback : (uint64_t)bytes;
}

int fc_read_int(fc_diagnostics *diagnostics, const fc_value *map, const char *key, int least,
                int most, int fallback)
{
    const fc_value *value = fc_read_scalar(diagnostics, map, key);
    if (!value)
        return fallback;
    double number = 0;
    if (fc_parse_number(value->text, &number, NULL) && number == floor(number) && number >= least &&
        number <= most)
        return (int)number;
    fc_fail(diagnostics, value->at, "'%s' will not do%s%s; give a whole number from %d to %d",
            value->text, key ? " for " : "", key ? key : "", least, most);
    return fallback;
}

int fc_read_choice(fc_diagnostics *diagnostics, const fc_value *map, const char *key,
                   const char *choices, int fallback)
{
    const fc_value *value = fc_read_scalar(diagnostics, map, key);
    int index = value ? fc_name_index(value->text, choices) : -1;
    if (value && index < 0)
        fc_fail_unknown(diagnostics, value, key ? key : "name", choices);
    return index < 0 ? fallback : index;
}

bool fc_read_bool(fc_diagnostics *diagnostics, const fc_value *map, const char *key, bool fallback)
{
    const fc_value *value = fc_read_scalar(diagnostics, map, key);
    int index = value ? fc_name_index(value->text, "false true no yes off on") : -1;
    if (value && index < 0)
        fc_fail(diagnostics, value->at, "'%s' will not do for %s; write true or false", value->text,
                key);
    return index < 0 ? fallback : index % 2;
}
