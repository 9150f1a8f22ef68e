/* Recognises a description of a network, and writes what it lists as a platform file. */
#include "models/platform/import/inventory.h"

#include <string.h>

#include "base/catalogue.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/yaml.h"
#include "models/platform/topology/topology.h"

extern const fc_import_format fc_import_ibnetdiscover, fc_import_slurm;
static const fc_import_format *const formats[] = {&fc_import_ibnetdiscover, &fc_import_slurm};

#define USUAL_LINK "edr"

int fc_inventory_split_of(const fc_inventory *inventory, const char *link)
{
    g_autoptr(fc_value) name = link ? fc_value_scalar(link, inventory->at) : NULL;
    return fc_topology_split_of(name);
}

static int compare_nics(const void *left, const void *right)
{
    const fc_listed_nic *a = left, *b = right;
    int by_node = strverscmp(a->node, b->node);
    return by_node ? by_node : strverscmp(a->label, b->label);
}

static int compare_cables(const void *left, const void *right)
{
    const fc_listed_cable *a = left, *b = right;
    for (int i = 0; i < 2; i++)
        if (a->ends[i] != b->ends[i])
            return a->ends[i] - b->ends[i];
    return g_strcmp0(a->link, b->link);
}

/* Counts one more of `key`, and keeps the most frequent key in `*mode`. */
static void tally(GHashTable *counts, const void *key, const void **mode)
{
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + 1;
    g_hash_table_insert(counts, (void *)key, GUINT_TO_POINTER(count));
    if (count > GPOINTER_TO_UINT(g_hash_table_lookup(counts, *mode)) || !*mode)
        *mode = key;
}

typedef struct {
    int nodes, usual_nics;
    const char *link;
} census;

static census take_census(const fc_inventory *self)
{
    g_autoptr(GHashTable) links = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) sizes = g_hash_table_new(NULL, NULL);
    const fc_listed_nic *nics = (const fc_listed_nic *)(void *)self->nics->data;
    const void *link = NULL, *size = NULL;
    census found = {0};
    for (guint i = 0, first = 0; i < self->nics->len; i++) {
        if (nics[i].link && g_ascii_isalpha(*nics[i].link))
            tally(links, g_intern_string(nics[i].link), &link);
        if (i + 1 == self->nics->len || strcmp(nics[i].node, nics[i + 1].node) != 0) {
            tally(sizes, GUINT_TO_POINTER(i + 1 - first), &size);
            first = i + 1;
            found.nodes++;
        }
    }
    found.usual_nics = GPOINTER_TO_INT(size);
    found.link = link;
    return found;
}

static void append_quoted(GString *out, const char *before, const char *text)
{
    g_autofree char *quoted = fc_yaml_quote(text);
    g_string_append_printf(out, "%s%s", before, quoted);
}

static void end_entry(GString *out, const char *link, const char *usual)
{
    if (link && strcmp(link, usual) != 0)
        append_quoted(out, ", link: ", link);
    g_string_append(out, "}\n");
}

static void write_nodes(GString *out, const fc_inventory *self, const char *usual)
{
    const fc_listed_nic *nics = (const fc_listed_nic *)(void *)self->nics->data;
    g_string_append(out, "    nodes:\n");
    for (guint i = 0; i < self->nics->len;) {
        const fc_listed_nic *first = &nics[i];
        append_quoted(out, "      - {name: ", first->node);
        for (; i < self->nics->len && strcmp(nics[i].node, first->node) == 0 &&
               g_strcmp0(nics[i].link, first->link) == 0;
             i++)
            append_quoted(out, &nics[i] == first ? ", switches: [" : ", ",
                          self->switches->pdata[nics[i].at_switch]);
        end_entry(g_string_append_c(out, ']'), first->link, usual);
    }
}

static void write_cables(GString *out, const fc_inventory *self, const char *usual)
{
    const fc_listed_cable *cables = (const fc_listed_cable *)(void *)self->cables->data;
    g_string_append(out, self->cables->len ? "    links:\n" : "");
    for (guint i = 0; i < self->cables->len;) {
        const fc_listed_cable *first = &cables[i];
        int count = 0;
        for (; i < self->cables->len && compare_cables(&cables[i], first) == 0; i++)
            count += cables[i].count;
        append_quoted(out, "      - {between: [", self->switches->pdata[first->ends[0]]);
        append_quoted(out, ", ", self->switches->pdata[first->ends[1]]);
        g_string_append_printf(out, "], count: %d", count);
        end_entry(out, first->link, usual);
    }
}

static GString *write_platform(const fc_inventory *self, const fc_import_format *format)
{
    g_array_sort(self->nics, compare_nics);
    g_array_sort(self->cables, compare_cables);
    census found = take_census(self);
    const char *link = found.link           ? found.link
                       : self->options.link ? self->options.link
                                            : USUAL_LINK;
    if (!found.link && !self->options.link)
        fc_warn(self->diagnostics, self->at,
                "the file gives no link speeds, so %s is assumed; give --link", link);
    else if (found.link && self->options.link)
        fc_warn(self->diagnostics, self->at,
                "--link has no effect, since the file gives its own speeds");
    g_autoptr(fc_value) file = fc_value_scalar("", self->at);
    g_autofree char *name = fc_catalogue_name_of(file);
    g_autofree char *adapters =
        self->adapters ? g_strdup_printf("%d adapters, ", self->adapters) : g_strdup("");
    GString *out = g_string_new("version: 1\n");
    append_quoted(out, "name: ", name);
    g_string_append_printf(
        out,
        "\ndescription: Imported from %s, with %u switches, %s%d nodes\n"
        "nodes:\n  nics: %d # as most nodes have\n  ranks_per_node: 1\nnetwork:\n",
        format->name, self->switches->len, adapters, found.nodes, found.usual_nics);
    append_quoted(out, "  link: ", link);
    g_string_append(out, "\n  routing: static\n  topology:\n    kind: graph\n    switches:");
    for (guint i = 0; i < self->switches->len; i++)
        append_quoted(out, "\n      - ", self->switches->pdata[i]);
    write_nodes(g_string_append_c(out, '\n'), self, link);
    /* Where the NICs share ports, a cable between switches has another rate than theirs. */
    write_cables(out, self, fc_inventory_split_of(self, link) > 1 ? "" : link);
    return out;
}

GString *fc_platform_import(fc_diagnostics *diagnostics, const char *path,
                            fc_import_options options)
{
    g_autofree char *text =
        fc_is_ok(diagnostics) ? fc_text_read(path, FC_MAX_TEXT_BYTES, &diagnostics->error) : NULL;
    if (!text)
        return NULL;
    const fc_import_format *format = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(formats) && !format; i++)
        if (g_regex_match_simple(formats[i]->pattern, text, G_REGEX_MULTILINE | G_REGEX_CASELESS,
                                 0))
            format = formats[i];
    g_autoptr(GStringChunk) strings = g_string_chunk_new(4096);
    g_autoptr(GPtrArray) switches = g_ptr_array_new();
    g_autoptr(GArray) nics = g_array_new(FALSE, FALSE, sizeof(fc_listed_nic));
    g_autoptr(GArray) cables = g_array_new(FALSE, FALSE, sizeof(fc_listed_cable));
    fc_inventory self = {
        diagnostics, {g_intern_string(path), 0, 0}, options, strings, switches, nics, cables, 0};
    if (format)
        format->read(&self, text);
    else
        fc_fail(diagnostics, self.at,
                "this is neither the output of ibnetdiscover nor Slurm's topology.conf");
    if (nics->len == 0)
        fc_fail(diagnostics, self.at,
                "no node in this file has a link to a switch, so there is no network to import");
    return format && fc_is_ok(diagnostics) ? write_platform(&self, format) : NULL;
}
