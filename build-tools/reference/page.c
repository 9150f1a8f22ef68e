/* Turns the key tables into docs/keys.md: a section for each mapping. */
#include "base/limits.h"
#include "build-tools/reference/reference.h"
#include "build-tools/reference/tables.h"

static const char OPENING[] =
    "# Keys\n\n"
    "Every key of a [platform](#platform) and of a [scenario](#scenario), with a section for each "
    "mapping.\n"
    "[Platforms](platforms.md) and [Scenarios](scenarios.md) explain them with examples. `make "
    "reference` generates\n"
    "this page from the key tables in the source, so edit those and not the page.\n\n"
    "A key's type links to the section of the mapping that it holds. For example, a platform's "
    "`network` has a `link`,\n"
    "which has an `mtu`. In a file that is `network: {link: {mtu: 2048}}`, and on the command "
    "line\n"
    "`--set network.link.mtu=2048`.\n\n"
    "| Type | Written as |\n|---|---|\n"
    "| size | `4096`, `64KiB` or `1.5MB` |\n"
    "| time | `250ns`, `1.5us` or `2ms` |\n"
    "| time per byte | `0.08ns` or `0.08ns/B` |\n"
    "| bandwidth | `400Gb/s` in bits, or `50GB/s` in bytes |\n"
    "| share | `25%` or `0.25` |\n"
    "| ratio | `2` or `2:1` |\n"
    "| sweeps | One value, `a,b`, a list or, for numbers, a doubling range such as `8..1GiB`. Each "
    "value is a run |\n";

static const char *const type_words[FC_KEY_INCLUDE] = {[FC_KEY_ANY] = "any",
                                                       [FC_KEY_TEXT] = "text",
                                                       [FC_KEY_BOOL] = "true or false",
                                                       [FC_KEY_INT] = "whole number",
                                                       [FC_KEY_NUMBER] = "number",
                                                       [FC_KEY_FRACTION] = "share",
                                                       [FC_KEY_RATIO] = "ratio",
                                                       [FC_KEY_SIZE] = "size",
                                                       [FC_KEY_TIME] = "time",
                                                       [FC_KEY_TIME_PER_BYTE] = "time per byte",
                                                       [FC_KEY_BANDWIDTH] = "bandwidth",
                                                       [FC_KEY_MAPPING] = "mapping"};

static void append_link(GString *out, const fc_key_table *table)
{
    g_string_append_printf(out, "[%s](#%s)", table->id, table->id);
}

static void append_choices(GString *out, const char *choices)
{
    g_auto(GStrv) names = g_strsplit(choices, " ", -1);
    for (int i = 0; names[i]; i++)
        g_string_append_printf(out, "%s`%s`", i == 0 ? "" : names[i + 1] ? ", " : " or ", names[i]);
}

/* A bound near FC_MAX_RANKS or above only guards against overflow, and is left out. */
static void append_bounds(GString *out, const fc_key *key)
{
    if (key->most && key->most < FC_MAX_RANKS / 2 && key->most > key->least)
        g_string_append_printf(out, ", %d to %s", key->least, fc_format_count(key->most).text);
    else if (key->least && key->most != key->least)
        g_string_append_printf(out, " from %d", key->least);
}

static void append_type(GString *out, const fc_key *key)
{
    static const struct {
        const char *before, *after;
    } shapes[] = {[FC_ONE] = {"", ""},
                  [FC_ONE_OR_LIST] = {"", ", or a list"},
                  [FC_LIST_ONLY] = {"list of ", ""},
                  [FC_BY_NAME] = {"mapping of names to ", ""},
                  [FC_SWEEP] = {"", "; sweeps"}};
    const fc_key_table *table = fc_reference_table_of(key);
    g_autofree char *choices = fc_key_choices(key);
    if (key->type_text) {
        g_string_append(out, key->type_text);
        if (table)
            append_link(
                g_string_append(out, key->shape == FC_LIST_ONLY ? ", or a list of " : "; see "),
                table);
        return;
    }
    g_string_append(out, shapes[key->shape].before);
    if (table)
        append_link(out, table);
    else if (key->choices && key->type == FC_KEY_TEXT)
        append_choices(g_string_append(out, "text, such as "), choices);
    else if (choices)
        append_choices(out, choices);
    else
        g_string_append(out, type_words[key->type]);
    if (key->type == FC_KEY_INT)
        append_bounds(out, key);
    g_string_append(out, shapes[key->shape].after);
}

/* The `default_text` of an FC_INCLUDE row replaces that of all the keys that it brings. */
static const char *default_text_in(const fc_key_table *table, const fc_key *key)
{
    for (const fc_key *row = table->rows; row->name; row++)
        if (row->type == FC_KEY_INCLUDE && row->default_text && fc_keys_find(row->table, key->name))
            return row->default_text;
    return key->default_text ? key->default_text : key->required ? "required" : NULL;
}

static void append_row(GString *out, const fc_key_table *table, const fc_key *key)
{
    g_assert(key->meaning);
    g_string_append_printf(out, "| `%s` | ", key->name);
    append_type(out, key);
    g_string_append(out, " | ");
    if (default_text_in(table, key))
        g_string_append(out, default_text_in(table, key));
    else if (key->fallback)
        g_string_append_printf(out, "`%s`", key->fallback);
    g_string_append_printf(out, " | %s |\n", key->meaning);
}

/* Where a mapping has many keys of one earlier section, such as a job has those of the training
 * workload, names them in a sentence and removes them from `keys`. */
static void refer_to_shared_keys(GString *out, GPtrArray *keys, const fc_key_table *earlier)
{
    enum { FEWEST_SHARED = 12 };
    g_autoptr(GPtrArray) shared = g_ptr_array_new();
    for (guint i = 0; i < keys->len; i++) {
        const fc_key *key = keys->pdata[i];
        if (fc_keys_find(earlier, key->name) == key)
            g_ptr_array_add(shared, (void *)key);
    }
    if (shared->len < FEWEST_SHARED)
        return;
    append_link(g_string_append(out, "\nBesides those below, it has these keys of "), earlier);
    for (guint i = 0; i < shared->len; i++) {
        const fc_key *key = shared->pdata[i];
        g_string_append_printf(out, "%s `%s`", i ? "," : ":", key->name);
        g_ptr_array_remove(keys, (void *)key);
    }
    g_string_append(out, ".\n");
}

/* The keys of a table that has kinds are in the kinds' own sections, apart from `kind`. */
static void append_section(GString *out, const GPtrArray *tables, guint index)
{
    const fc_key_table *table = tables->pdata[index];
    g_string_append_printf(out, "\n### %s\n\n%s\n", table->id, table->summary);
    g_autoptr(GPtrArray) keys = fc_reference_keys(table);
    for (guint i = 0; i < index; i++)
        refer_to_shared_keys(out, keys, tables->pdata[i]);
    if (keys->len)
        g_string_append(out, "\n| Key | Type | Default | Meaning |\n|---|---|---|---|\n");
    for (guint i = 0; i < (table->kind_table ? 1 : keys->len); i++)
        append_row(out, table, keys->pdata[i]);
    for (int i = 0; table->kind_table && table->kind_table(i); i++) {
        g_string_append(out, i ? ", " : "\nThe other keys depend on the kind: ");
        append_link(out, table->kind_table(i));
    }
    g_string_append(out, table->kind_table ? ".\n" : "");
}

char *fc_reference_page(void)
{
    static const char *const headings[] = {"Platform files", "Scenario files", "Other files"};
    GString *page = g_string_new(OPENING);
    guint written = 0;
    for (fc_reference_part part = FC_PLATFORM_TABLES; part <= FC_OTHER_TABLES; part++) {
        g_string_append_printf(page, "\n## %s\n", headings[part]);
        g_autoptr(GPtrArray) tables = fc_reference_tables(part);
        for (; written < tables->len; written++)
            append_section(page, tables, written);
    }
    return g_string_free(page, FALSE);
}
