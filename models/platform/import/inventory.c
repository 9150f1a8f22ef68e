/* Writes an inventory as a platform file. */
#include "models/platform/import/inventory.h"

#include <string.h>

#include "base/catalogue.h"
#include "models/platform/topology/topology.h"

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

/* Counts an occurrence of `key`, and keeps the most frequent key in `*mode`. */
static void tally(GHashTable *counts, const void *key, const void **mode)
{
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + 1;
    g_hash_table_insert(counts, (void *)key, GUINT_TO_POINTER(count));
    if (count > GPOINTER_TO_UINT(g_hash_table_lookup(counts, *mode)) || !*mode)
        *mode = key;
}

/* The number of nodes, and the number of NICs and the link that most of them have. */
typedef struct {
    int nodes, usual_nics;
    const char *link;
} census;

static census take_census(const fc_inventory *inventory)
{
    g_autoptr(GHashTable) links = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) sizes = g_hash_table_new(NULL, NULL);
    const fc_listed_nic *nics = (const fc_listed_nic *)(void *)inventory->nics->data;
    const void *link = NULL, *size = NULL;
    census found = {0};
    for (guint i = 0, first = 0; i < inventory->nics->len; i++) {
        if (nics[i].link && g_ascii_isalpha(*nics[i].link))
            tally(links, g_intern_string(nics[i].link), &link);
        if (i + 1 == inventory->nics->len || strcmp(nics[i].node, nics[i + 1].node) != 0) {
            tally(sizes, GUINT_TO_POINTER(i + 1 - first), &size);
            first = i + 1;
            found.nodes++;
        }
    }
    found.usual_nics = GPOINTER_TO_INT(size);
    found.link = link;
    return found;
}

static void set_text(fc_value **tree, const char *path, const char *text)
{
    fc_value_set_text(tree, path, text, FC_NOWHERE);
}

static void append_switch(fc_value *list, const fc_inventory *inventory, int number)
{
    fc_value_append(list, NULL, fc_value_scalar(inventory->switches->pdata[number], inventory->at));
}

/* Takes `entry`, and gives it a `link` unless that is the usual one. */
static void append_entry(fc_value *list, fc_value *entry, const char *link, const char *usual)
{
    if (link && strcmp(link, usual) != 0)
        set_text(&entry, "link", link);
    fc_value_append(list, NULL, entry);
}

/* An entry for each run of a node's NICs that have the same link. */
static fc_value *list_nodes(const fc_inventory *inventory, const char *usual)
{
    const fc_listed_nic *nics = (const fc_listed_nic *)(void *)inventory->nics->data;
    fc_value *list = fc_value_new(FC_LIST, FC_NOWHERE);
    g_autoptr(fc_value) name_key = fc_value_scalar("name", inventory->at);
    g_autoptr(fc_value) switches_key = fc_value_scalar("switches", inventory->at);
    for (guint i = 0; i < inventory->nics->len;) {
        const fc_listed_nic *first = &nics[i];
        fc_value *switches = fc_value_new(FC_LIST, FC_NOWHERE);
        for (; i < inventory->nics->len && strcmp(nics[i].node, first->node) == 0 &&
               g_strcmp0(nics[i].link, first->link) == 0;
             i++)
            append_switch(switches, inventory, nics[i].at_switch);
        fc_value *entry = fc_value_new(FC_MAP, inventory->at);
        fc_value_append(entry, fc_value_ref(name_key), fc_value_scalar(first->node, inventory->at));
        fc_value_append(entry, fc_value_ref(switches_key), switches);
        append_entry(list, entry, first->link, usual);
    }
    return list;
}

/* An entry for each bundle of parallel cables. */
static fc_value *list_cables(const fc_inventory *inventory, const char *usual)
{
    const fc_listed_cable *cables = (const fc_listed_cable *)(void *)inventory->cables->data;
    fc_value *list = fc_value_new(FC_LIST, FC_NOWHERE);
    for (guint i = 0; i < inventory->cables->len;) {
        const fc_listed_cable *first = &cables[i];
        int count = 0;
        for (; i < inventory->cables->len && compare_cables(&cables[i], first) == 0; i++)
            count += cables[i].count;
        g_autoptr(fc_value) ends = fc_value_new(FC_LIST, FC_NOWHERE);
        append_switch(ends, inventory, first->ends[0]);
        append_switch(ends, inventory, first->ends[1]);
        fc_value *entry = NULL;
        fc_value_set(&entry, "between", ends);
        fc_value_set_figure(&entry, "count", count, "");
        append_entry(list, entry, first->link, usual);
    }
    return list;
}

static fc_value *describe_topology(const fc_inventory *inventory, const char *link)
{
    g_autoptr(fc_value) switches = fc_value_new(FC_LIST, FC_NOWHERE);
    for (guint i = 0; i < inventory->switches->len; i++)
        append_switch(switches, inventory, (int)i);
    g_autoptr(fc_value) nodes = list_nodes(inventory, link);
    /* Where the NICs share ports, a cable between switches has another rate than theirs. */
    g_autoptr(fc_value) cables =
        list_cables(inventory, fc_inventory_split_of(inventory, link) > 1 ? "" : link);
    fc_value *topology = NULL;
    set_text(&topology, "kind", "graph");
    fc_value_set(&topology, "switches", switches);
    fc_value_set(&topology, "nodes", nodes);
    fc_value_set(&topology, "links", inventory->cables->len ? cables : NULL);
    return topology;
}

fc_value *fc_inventory_platform(const fc_inventory *inventory, const char *format_name)
{
    g_array_sort(inventory->nics, compare_nics);
    g_array_sort(inventory->cables, compare_cables);
    census found = take_census(inventory);
    const char *link = found.link                ? found.link
                       : inventory->options.link ? inventory->options.link
                                                 : USUAL_LINK;
    if (!found.link && !inventory->options.link)
        fc_warn(inventory->diagnostics, inventory->at,
                "the file gives no link speeds, so %s is assumed; give --link", link);
    else if (found.link && inventory->options.link)
        fc_warn(inventory->diagnostics, inventory->at,
                "--link has no effect, since the file gives its own speeds");
    g_autoptr(fc_value) file = fc_value_scalar("", inventory->at);
    g_autofree char *name = fc_catalogue_name_of(file);
    g_autofree char *adapters =
        inventory->adapters ? g_strdup_printf("%d adapters, ", inventory->adapters) : g_strdup("");
    g_autofree char *description =
        g_strdup_printf("Imported from %s, with %u switches, %s%d nodes", format_name,
                        inventory->switches->len, adapters, found.nodes);
    g_autoptr(fc_value) topology = describe_topology(inventory, link);
    fc_value *platform = fc_value_new(FC_MAP, inventory->at);
    set_text(&platform, "version", "1");
    set_text(&platform, "name", name);
    set_text(&platform, "description", description);
    fc_value_set_figure(&platform, "nodes.nics", found.usual_nics, "");
    set_text(&platform, "nodes.ranks_per_node", "1");
    set_text(&platform, "network.link", link);
    set_text(&platform, "network.routing", "static");
    fc_value_set(&platform, "network.topology", topology);
    return platform;
}
