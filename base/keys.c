/* Checks and reads mappings by their key tables. */
#include "base/keys.h"

#include <string.h>

#include "base/names.h"

static const fc_key file_rows[] = {
    {"description", FC_KEY_TEXT,
     .meaning = "One line on what this is, which `fabricast list` shows"},
    {"source", FC_KEY_TEXT, .meaning = "Where the figures come from"},
    {"version", FC_KEY_INT, "1", .least = 1, .most = 1,
     .meaning = "The version of the file format"},
    {0}};
const fc_key_table fc_file_keys = {.rows = file_rows};

const fc_key *fc_keys_find(const fc_key_table *table, const char *name)
{
    for (const fc_key *key = table->rows; key->name; key++) {
        const fc_key *found = key->type == FC_KEY_INCLUDE      ? fc_keys_find(key->table, name)
                              : fc_name_equal(name, key->name) ? key
                                                               : NULL;
        if (found)
            return found;
    }
    return NULL;
}

static void append_names(GString *names, const fc_key_table *table)
{
    for (const fc_key *key = table->rows; key->name; key++)
        if (key->type == FC_KEY_INCLUDE)
            append_names(names, key->table);
        else if (fc_name_index(key->name, names->str) < 0)
            g_string_append_printf(names, "%s%s", names->len ? " " : "", key->name);
}

char *fc_keys_names(const fc_key_table *table)
{
    GString *names = g_string_new(NULL);
    append_names(names, table);
    return g_string_free(names, FALSE);
}

fc_parser *fc_key_parser(const fc_key *key)
{
    static fc_parser *const parsers[FC_KEY_INCLUDE + 1] = {
        [FC_KEY_NUMBER] = fc_parse_number,      [FC_KEY_FRACTION] = fc_parse_fraction,
        [FC_KEY_RATIO] = fc_parse_ratio,        [FC_KEY_SIZE] = fc_parse_size,
        [FC_KEY_TIME] = fc_parse_time,          [FC_KEY_TIME_PER_BYTE] = fc_parse_time_per_byte,
        [FC_KEY_BANDWIDTH] = fc_parse_bandwidth};
    return parsers[key->type];
}

char *fc_key_choices(const fc_key *key)
{
    return key->list_choices ? key->list_choices() : g_strdup(key->choices);
}

static void check_required(fc_diagnostics *diagnostics, const fc_value *map,
                           const fc_key_table *table)
{
    for (const fc_key *key = table->rows; key->name; key++)
        if (key->type == FC_KEY_INCLUDE)
            check_required(diagnostics, map, key->table);
        else if (key->required)
            fc_read_required(diagnostics, map, key->name, key->required);
}

bool fc_keys_check(fc_diagnostics *diagnostics, const fc_value *map, const fc_key_table *table)
{
    if (!map)
        return fc_is_ok(diagnostics);
    const fc_value *base = map->kind == FC_MAP ? fc_value_get(map, FC_BASE_KEY) : map;
    if (base && !(table->may_be_name && base->text)) {
        g_autoptr(GString) names = g_string_new(NULL);
        append_names(names, table);
        g_string_replace(names, " ", ", ", 0);
        fc_fail(diagnostics, base->at, "%s must be a mapping of 'key: value'; its keys are %s",
                table->what, names->str);
    }
    for (guint i = 0; map->keys && i < map->keys->len && fc_is_ok(diagnostics); i++) {
        const fc_value *key = fc_value_key(map, i);
        if (*key->text && !fc_keys_find(table, key->text)) {
            g_autofree char *names = fc_keys_names(table), *hint = fc_name_hint(key->text, names);
            fc_fail(diagnostics, key->at, "unknown key '%s' in %s; %s", key->text, table->what,
                    hint);
        }
    }
    check_required(diagnostics, map, table);
    return fc_is_ok(diagnostics);
}

/* No parser accepts a negative number, so this marks the lack of a value. */
enum { NO_NUMBER = -1 };

/* The key's value in `map`, or `fallback` if it is bad. A double holds every int and every size
 * exactly. */
static double read_number(fc_diagnostics *diagnostics, const fc_value *map, const fc_key *key,
                          double fallback)
{
    if (key->type == FC_KEY_BOOL)
        return fc_read_bool(diagnostics, map, key->name, fallback > 0);
    if (key->type == FC_KEY_INT)
        return fc_read_int(diagnostics, map, key->name, key->least, key->most ? key->most : INT_MAX,
                           (int)fallback);
    if (key->type == FC_KEY_CHOICE) {
        g_autofree char *choices = fc_key_choices(key);
        return fc_read_choice(diagnostics, map, key->name, choices, (int)fallback);
    }
    g_assert(fc_key_parser(key));
    return fc_read_quantity(diagnostics, map, key->name, fc_key_parser(key), fallback);
}

static double default_number(const fc_key *key)
{
    g_auto(fc_diagnostics) diagnostics = {0};
    g_autoptr(fc_value) map = fc_value_new(FC_MAP, FC_NOWHERE);
    fc_value_append(map, fc_value_scalar(key->name, FC_NOWHERE),
                    fc_value_scalar(key->fallback, FC_NOWHERE));
    double number = read_number(&diagnostics, map, key, NO_NUMBER);
    g_assert(fc_is_ok(&diagnostics));
    return number;
}

/* A bad value counts as a missing one, so callers may go on using the field after an error. */
static void fill_number(fc_diagnostics *diagnostics, const fc_value *map, const fc_key *key,
                        void *field)
{
    double number = key->fallback ? default_number(key) : NO_NUMBER;
    if (fc_value_get(map, key->name))
        number = read_number(diagnostics, map, key, number);
    if (number == NO_NUMBER)
        return;
    if (key->field == FC_FIELD_BOOL)
        *(bool *)field = number != 0;
    else if (key->field == FC_FIELD_INT)
        *(int *)field = (int)number;
    else if (key->field == FC_FIELD_UINT64)
        *(uint64_t *)field = (uint64_t)number;
    else
        *(double *)field = number;
}

static void fill_text(fc_diagnostics *diagnostics, const fc_value *map, const fc_key *key,
                      void *field)
{
    const char *text = fc_read_text(diagnostics, map, key->name, key->fallback);
    if (text && key->field == FC_FIELD_TEXT) {
        *(const char **)field = text;
    } else if (text) {
        g_free(*(char **)field);
        *(char **)field = g_strdup(text);
    }
}

/* Checks only that the value is a list or a scalar where the row says so. */
static const fc_value *read_subtree(fc_diagnostics *diagnostics, const fc_value *map,
                                    const fc_key *key)
{
    bool takes_mapping = key->type == FC_KEY_ANY || key->type == FC_KEY_MAPPING;
    if (key->schema || (takes_mapping && key->shape != FC_LIST_ONLY))
        return fc_value_get(map, key->name);
    return key->shape == FC_ONE ? fc_read_scalar(diagnostics, map, key->name)
                                : fc_read_list(diagnostics, map, key->name);
}

bool fc_keys_fill(fc_diagnostics *diagnostics, const fc_value *map, const fc_key_table *table,
                  void *out)
{
    for (const fc_key *key = table->rows; key->name; key++) {
        if (key->field == FC_FIELD_NONE)
            continue;
        void *field = (char *)out + key->offset;
        if (key->type == FC_KEY_INCLUDE)
            fc_keys_fill(diagnostics, map, key->table, field);
        else if (key->field == FC_FIELD_STRUCT)
            fc_keys_read(diagnostics, fc_value_get(map, key->name), key->table, field);
        else if (key->field == FC_FIELD_VALUE)
            *(const fc_value **)field = read_subtree(diagnostics, map, key);
        else if (key->field == FC_FIELD_TEXT || key->field == FC_FIELD_OWNED_TEXT)
            fill_text(diagnostics, map, key, field);
        else
            fill_number(diagnostics, map, key, field);
    }
    return fc_is_ok(diagnostics);
}

bool fc_keys_read(fc_diagnostics *diagnostics, const fc_value *map, const fc_key_table *table,
                  void *out)
{
    fc_keys_check(diagnostics, map, table);
    return fc_keys_fill(diagnostics, map, table, out);
}

const fc_value *fc_keys_read_name(fc_diagnostics *diagnostics, const fc_value *value,
                                  const fc_key_table *table)
{
    g_assert(table->may_be_name);
    if (!value || !fc_keys_check(diagnostics, value, table))
        return NULL;
    if (value->kind == FC_SCALAR)
        return fc_read_scalar(diagnostics, value, NULL);
    const char *key = table->rows[0].name;
    return fc_read_scalar(diagnostics, value, fc_value_get(value, key) ? key : FC_BASE_KEY);
}

void fc_keys_warn_unused(fc_diagnostics *diagnostics, const fc_value *map,
                         const fc_key_table *table, const char *why)
{
    g_autofree char *names = fc_keys_names(table);
    fc_read_unused(diagnostics, map, names, why);
}
