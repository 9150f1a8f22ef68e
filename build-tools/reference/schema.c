/* Turns the key tables into JSON Schemas (draft 7), with which editors check and complete files.
 *
 * Each table is one definition. The platform's schema also defines the types of values, and the
 * scenario's refers to it for those and for the platform's tables. */
#include "base/catalogue.h"
#include "build-tools/reference/reference.h"
#include "build-tools/reference/tables.h"

#define DEFINITION "#/definitions/"
#define DIGITS "\\\\+?([0-9]+\\\\.?[0-9]*|\\\\.[0-9]+)([eE][-+]?[0-9]+)?"
#define QUANTITY(unit, examples) "'pattern': '^" DIGITS " *" unit "$', 'examples': [" examples "]}"
#define TEXT_OR_NUMBER "{'type': ['string', 'number'], 'minimum': 0, "
#define ZERO_OR_TEXT "{'anyOf': [{'const': 0}, {'type': 'string', "
#define PREFIX "([kKmMgGtT]i?)?"

static const struct {
    const char *name, *schema;
} types[FC_KEY_INCLUDE] = {
    [FC_KEY_TEXT] = {"text", "{'type': ['string', 'number']}"},
    [FC_KEY_BOOL] = {"flag", "{'anyOf': [{'type': 'boolean'}, {'type': 'string', 'pattern': "
                             "'^([Yy]es|[Nn]o|[Oo]n|[Oo]ff)$'}]}"},
    [FC_KEY_INT] = {"count",
                    "{'type': ['integer', 'string'], 'minimum': 0, 'pattern': '^" DIGITS "$'}"},
    [FC_KEY_NUMBER] = {"number", TEXT_OR_NUMBER QUANTITY("", "1")},
    [FC_KEY_FRACTION] = {"share", TEXT_OR_NUMBER QUANTITY("%?", "'25%'")},
    [FC_KEY_RATIO] = {"ratio", TEXT_OR_NUMBER QUANTITY("(: *" DIGITS ")?", "2, '2:1'")},
    [FC_KEY_SIZE] = {"size", TEXT_OR_NUMBER QUANTITY(PREFIX "([bB]|[bB]ytes?)?", "'64KiB', '1MB'")},
    [FC_KEY_TIME] = {"time",
                     ZERO_OR_TEXT QUANTITY("([pnuµμm]?s|[A-Za-z]{3,})", "'1us', '250ns'") "]}"},
    [FC_KEY_TIME_PER_BYTE] = {"time_per_byte",
                              ZERO_OR_TEXT QUANTITY("[pnuµμm]?s(/B|/byte)?", "'0.08ns'") "]}"},
    [FC_KEY_BANDWIDTH] = {"bandwidth", "{'type': 'string', " QUANTITY(
                                           PREFIX "([bB]|[bB]its?|[bB]ytes?)(/s|/sec|ps)",
                                           "'400Gb/s', '25GB/s'")},
};

static const char SWEEP[] =
    "{'type': ['string', 'number', 'array'], 'items': {'type': ['string', 'number']}}";

/* Reads JSON that is written with ' for ". */
static json_t *parse(const char *text)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
    json_t *schema = json_loads(quoted, 0, NULL);
    g_assert(schema);
    return schema;
}

static json_t *refer_to(const char *name)
{
    return json_pack("{ss+}", "$ref", DEFINITION, name);
}

/* Takes `names`. */
static json_t *array_of(GStrv names)
{
    json_t *array = json_array();
    for (char **name = names; *name; name++)
        json_array_append_new(array, json_string(*name));
    g_strfreev(names);
    return array;
}

/* An editor cannot follow the manual's links, so only their words are kept. */
static json_t *without_links(const char *markdown)
{
    g_autoptr(GRegex) link = g_regex_new("\\[([^]]*)\\]\\([^)]*\\)", 0, 0, NULL);
    g_autofree char *text = g_regex_replace(link, markdown, -1, 0, "\\1", 0, NULL);
    return json_string(text);
}

static json_t *value_schema(const fc_key *key)
{
    const fc_key_table *table = fc_reference_table_of(key);
    if (key->schema && table)
        return json_pack("{s[oo]}", "anyOf", refer_to(table->id), parse(key->schema));
    if (key->schema || table)
        return table ? refer_to(table->id) : parse(key->schema);
    g_autofree char *choices = fc_key_choices(key);
    if (choices && key->type == FC_KEY_CHOICE)
        return json_pack("{so}", "enum", array_of(g_strsplit(choices, " ", -1)));
    if (choices)
        return json_pack("{s[ss]so}", "type", "string", "number", "examples",
                         array_of(g_strsplit(choices, " ", -1)));
    if (key->type == FC_KEY_INT && key->most && key->least == key->most)
        return json_pack("{si}", "const", key->most);
    if (key->type == FC_KEY_MAPPING)
        return json_pack("{ss}", "type", "object");
    return key->type == FC_KEY_ANY ? json_object() : refer_to(types[key->type].name);
}

static json_t *shaped_schema(const fc_key *key)
{
    g_autoptr(json_t) one = value_schema(key);
    switch (key->shape) {
    case FC_ONE_OR_LIST:
        return json_pack("{s[O{sssO}]}", "anyOf", one, "type", "array", "items", one);
    case FC_LIST_ONLY:
        if (key->schema && key->table)
            return json_pack("{s[{ssso}o]}", "anyOf", "type", "array", "items",
                             refer_to(key->table->id), parse(key->schema));
        return json_pack("{sssO}", "type", "array", "items", one);
    case FC_BY_NAME:
        return json_pack("{sssO}", "type", "object", "additionalProperties", one);
    case FC_SWEEP:
        /* A sweep may be "a,b", so its choices can only be suggestions. */
        return json_pack("{s[o]sO*}", "allOf", refer_to("series"), "examples",
                         json_object_get(one, key->type == FC_KEY_CHOICE ? "enum" : "examples"));
    default:
        return json_incref(one);
    }
}

static json_t *key_schema(const fc_key *key)
{
    json_t *schema = json_pack("{so}", "description", without_links(key->meaning));
    json_t *value = shaped_schema(key);
    /* Draft 7 ignores whatever stands beside a $ref. */
    json_object_update_new(
        schema, json_object_get(value, "$ref") ? json_pack("{s[o]}", "allOf", value) : value);
    return schema;
}

/* "If `kind` is this, then that table applies", for each kind. The first is the default. */
static json_t *kind_conditions(const fc_key_table *table)
{
    const char *key = table->rows[0].name;
    g_autofree char *choices = fc_key_choices(&table->rows[0]);
    g_auto(GStrv) kinds = g_strsplit(choices, " ", -1);
    json_t *conditions = json_array();
    for (int i = 0; kinds[i]; i++)
        json_array_append_new(conditions,
                              json_pack("{s{s{s{ss}}so*}so}", "if", "properties", key, "const",
                                        kinds[i], "required", i ? json_pack("[s]", key) : NULL,
                                        "then", refer_to(table->kind_table(i)->id)));
    return conditions;
}

/* A table may instead include the keys of all its kinds, as the topology's does. */
static bool depends_on_kind(const fc_key_table *table)
{
    return table->kind_table && !table->rows[1].name;
}

static json_t *table_schema(const fc_key_table *table)
{
    g_autoptr(GPtrArray) keys = fc_reference_keys(table);
    json_t *properties = json_object();
    g_autoptr(json_t) required = json_array();
    for (guint i = 0; i < keys->len; i++) {
        const fc_key *key = keys->pdata[i];
        json_object_set_new(properties, key->name, key_schema(key));
        if (key->required)
            json_array_append_new(required, json_string(key->name));
    }
    json_t *schema = json_pack("{sososo}", "description", without_links(table->summary), "type",
                               table->may_be_name ? json_pack("[ss]", "string", "object")
                                                  : json_string("object"),
                               "properties", properties);
    if (depends_on_kind(table))
        json_object_set_new(schema, "allOf", kind_conditions(table));
    else
        json_object_set_new(schema, "additionalProperties", json_false());
    if (json_array_size(required))
        json_object_set(schema, "required", required);
    if (table->schema)
        json_object_update_new(schema, parse(table->schema));
    if (table->presets)
        json_object_set_new(schema, "examples", array_of(fc_catalogue_names(table->presets)));
    return schema;
}

/* A workload may leave any key to `vary` or to a flag, so its kinds require none. And nothing
 * refers to the kinds of a table that has all their keys itself. */
static void trim_kinds(json_t *definitions, const fc_key_table *table)
{
    for (int i = 0; table->kind_table && table->kind_table(i); i++) {
        const char *id = table->kind_table(i)->id;
        if (depends_on_kind(table))
            json_object_del(json_object_get(definitions, id), "required");
        else
            json_object_del(definitions, id);
    }
}

/* The definitions of the tables from number `first` on. */
static json_t *define_tables(const GPtrArray *tables, guint first)
{
    json_t *definitions = json_object();
    for (guint i = first; i < tables->len; i++) {
        const fc_key_table *table = tables->pdata[i];
        json_object_set_new(definitions, table->id, table_schema(table));
    }
    for (guint i = first; i < tables->len; i++)
        trim_kinds(definitions, tables->pdata[i]);
    return definitions;
}

static gboolean qualify_reference(const GMatchInfo *match, GString *out, void *definitions)
{
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_string_append_printf(out, "%s" DEFINITION "%s",
                           json_object_get(definitions, name) ? "" : "platform.schema.json", name);
    return FALSE;
}

/* A reference to anything that is not among `definitions` goes to the platform's schema. */
static char *print_schema(const char *root, json_t *definitions)
{
    g_autoptr(json_t) schema =
        json_pack("{ss ss+ s[o] sO}", "$schema", "http://json-schema.org/draft-07/schema#", "title",
                  "A Fabricast ", root, "allOf", refer_to(root), "definitions", definitions);
    g_autofree char *json = fc_json_print(schema), *text = g_strconcat(json, "\n", NULL);
    g_autoptr(GRegex) reference = g_regex_new("(?<=\")" DEFINITION "(\\w+)", 0, 0, NULL);
    return g_regex_replace_eval(reference, text, -1, 0, 0, qualify_reference, definitions, NULL);
}

char *fc_reference_platform_schema(void)
{
    g_autoptr(GPtrArray) tables = fc_reference_tables(FC_PLATFORM_TABLES);
    g_autoptr(json_t) definitions = define_tables(tables, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (types[i].name)
            json_object_set_new(definitions, types[i].name, parse(types[i].schema));
    json_object_set_new(definitions, "series", parse(SWEEP));
    return print_schema("platform", definitions);
}

char *fc_reference_scenario_schema(void)
{
    g_autoptr(GPtrArray) of_platform = fc_reference_tables(FC_PLATFORM_TABLES);
    g_autoptr(GPtrArray) tables = fc_reference_tables(FC_SCENARIO_TABLES);
    g_autoptr(json_t) definitions = define_tables(tables, of_platform->len);
    return print_schema("scenario", definitions);
}
