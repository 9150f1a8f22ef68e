/* Reads Slurm's tree of switches, each with the nodes or the switches below it: from topology.conf,
 * `scontrol show topology` or topology.yaml. None says how fast or how many the cables are. */
#include <math.h>
#include <string.h>

#include "base/hostlist.h"
#include "base/limits.h"
#include "base/names.h"
#include "base/text.h"
#include "base/yaml.h"
#include "models/platform/import/import.h"

typedef struct {
    fc_position at;
    GPtrArray *children; /* names */
    double ports;        /* that lead down to NICs and switches */
    int parents, waiting_children;
} entry;

typedef struct {
    fc_inventory *inventory;
    GArray *entries;
    GHashTable *numbers; /* a switch's name -> its number + 1 */
    GHashTable *nodes;
} conf;

static void clear_entry(void *element)
{
    g_ptr_array_unref(((entry *)element)->children);
}

static void add_nodes(const conf *self, entry *line, const char *list)
{
    fc_inventory *inventory = self->inventory;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    fc_hostlist_expand(inventory->diagnostics, list, line->at, names);
    if (inventory->nics->len + names->len > FC_MAX_YAML_NODES / 8)
        fc_fail(inventory->diagnostics, line->at, "the file is above the limit of %d nodes",
                FC_MAX_YAML_NODES / 8);
    for (guint i = 0; i < names->len && fc_is_ok(inventory->diagnostics); i++) {
        fc_listed_nic nic = {g_string_chunk_insert_const(inventory->strings, names->pdata[i]), "",
                             (int)self->entries->len, NULL};
        if (!g_hash_table_add(self->nodes, (void *)nic.node))
            fc_warn(inventory->diagnostics, line->at,
                    "%s is under a second switch here, and gets a NIC on each", nic.node);
        g_array_append_val(inventory->nics, nic);
    }
    line->ports += names->len;
}

/* `nodes` and `children` are host lists, and may be NULL. */
static void add_switch(const conf *self, const char *name, const char *nodes, const char *children,
                       fc_position at)
{
    fc_inventory *inventory = self->inventory;
    entry line = {at, g_ptr_array_new_with_free_func(g_free), 0, 0, 0};
    if (nodes)
        add_nodes(self, &line, nodes);
    if (children)
        fc_hostlist_expand(inventory->diagnostics, children, at, line.children);
    char *kept = name ? g_string_chunk_insert_const(inventory->strings, name) : NULL;
    if (!kept ||
        !g_hash_table_insert(self->numbers, kept, GUINT_TO_POINTER(self->entries->len + 1)))
        fc_fail(inventory->diagnostics, at, "each line needs a SwitchName of its own");
    g_ptr_array_add(inventory->switches, kept);
    g_array_append_val(self->entries, line);
}

static void read_line(const conf *self, const char *text, fc_position at)
{
    enum { NAME, NODES, SWITCHES, LEVEL, SPEED, OTHER_PLUGIN };
    fc_diagnostics *diagnostics = self->inventory->diagnostics;
    g_auto(GStrv) words = fc_text_words(text, " \t=\"");
    if (!words[0])
        return;
    const char *values[OTHER_PLUGIN] = {0};
    for (char **word = words; fc_is_ok(diagnostics) && *word; word += 2) {
        int key =
            word[1] ? fc_name_index(
                          *word,
                          "switchname nodes switches level linkspeed blockname blocksizes ringname")
                    : -1;
        if (key >= OTHER_PLUGIN)
            fc_fail(diagnostics, at,
                    "this file is for Slurm's block plugin or its ring plugin, which do not say "
                    "how switches are joined");
        else if (key < 0)
            fc_fail(diagnostics, at,
                    "cannot read '%.40s'; a line is SwitchName=s0 with Nodes=... or Switches=...",
                    *word);
        else
            values[key] = g_str_equal(word[1], "(null)") ? NULL : word[1];
    }
    /* Only scontrol prints a level. It lists under an upper switch all the nodes below it. */
    if (values[SPEED] && !values[LEVEL])
        fc_warn(diagnostics, self->inventory->at, "LinkSpeed has no unit, and is ignored");
    add_switch(self, values[NAME], values[LEVEL] && values[SWITCHES] ? NULL : values[NODES],
               values[SWITCHES], at);
}

static void join_switches(const conf *self, entry *entries)
{
    fc_inventory *inventory = self->inventory;
    for (guint parent = 0; parent < self->entries->len; parent++)
        for (guint i = 0; i < entries[parent].children->len; i++) {
            const char *name = entries[parent].children->pdata[i];
            int child = GPOINTER_TO_INT(g_hash_table_lookup(self->numbers, name)) - 1;
            if (child < 0) {
                fc_fail(inventory->diagnostics, entries[parent].at, "no line has SwitchName=%s",
                        name);
                return;
            }
            fc_listed_cable cable = {{child, (int)parent}, 0, NULL};
            g_array_append_val(inventory->cables, cable);
            entries[child].parents++;
            entries[parent].waiting_children++;
        }
}

/* From the leaves up, gives each switch enough uplinks for the ports below it. Only the leaves are
 * oversubscribed. */
static void size_cables(const conf *self, entry *entries)
{
    enum { MOST_LEVELS = 64 };
    GArray *cables = self->inventory->cables;
    double ratio = self->inventory->options.oversubscription > 0
                       ? self->inventory->options.oversubscription
                       : 1;
    int split = fc_inventory_split_of(self->inventory, self->inventory->options.link);
    for (guint i = 0; i < self->entries->len; i++)
        entries[i].ports /= split;
    guint sized = 0;
    for (int level = 0; level < MOST_LEVELS && sized < cables->len; level++)
        for (guint i = 0; i < cables->len; i++) {
            fc_listed_cable *cable = &g_array_index(cables, fc_listed_cable, i);
            const entry *child = &entries[cable->ends[0]];
            if (cable->count || child->waiting_children)
                continue;
            double share = child->ports / child->parents / (child->children->len ? 1 : ratio);
            cable->count = (int)CLAMP(ceil(share), 1, FC_MAX_CABLES);
            entries[cable->ends[1]].ports += cable->count;
            entries[cable->ends[1]].waiting_children--;
            sized++;
        }
    if (sized < cables->len)
        fc_fail(self->inventory->diagnostics, self->inventory->at,
                "the switches lie below each other in a circle");
    if (cables->len && self->inventory->options.oversubscription == 0)
        fc_warn(self->inventory->diagnostics, self->inventory->at,
                "the file does not count the cables between switches, so the tree is taken "
                "to be non-blocking; give --oversubscription");
}

static void read_lines(const conf *self, char *text)
{
    fc_diagnostics *diagnostics = self->inventory->diagnostics;
    g_autoptr(GString) joined = g_string_new(NULL);
    fc_position at = {self->inventory->at.source, 1, 1};
    for (char *line; fc_is_ok(diagnostics) && (line = fc_text_line(&text)); at.line++) {
        if (!strchr(line, '=') &&
            strstr(line, "scontrol ")) /* the command, pasted with its output */
            continue;
        g_string_append_len(joined, line, (gssize)strcspn(line, "#"));
        /* A backslash continues the line. */
        if (g_str_has_suffix(joined->str, "\\")) {
            g_string_truncate(joined, joined->len - 1);
            continue;
        }
        read_line(self, joined->str, at);
        g_string_truncate(joined, 0);
    }
    if (fc_is_ok(diagnostics))
        read_line(self, joined->str, at);
}

/* Of the file's topologies: the cluster's default if that is a tree, or else the first tree. */
static const fc_value *choose_tree(fc_diagnostics *diagnostics, const fc_value *topologies)
{
    const fc_value *chosen = NULL;
    int trees = 0;
    for (guint i = 0; i < fc_value_count(topologies); i++) {
        const fc_value *one = fc_value_item(topologies, i);
        if (!fc_value_get(one, "tree"))
            continue;
        trees++;
        if (!chosen || fc_read_bool(diagnostics, one, "cluster_default", false))
            chosen = one;
    }
    if (topologies && !chosen)
        fc_fail(
            diagnostics, topologies->at,
            "none of these topologies is a 'tree', and only a tree says how switches are joined");
    if (chosen && trees > 1)
        fc_warn(diagnostics, chosen->at, "the file has %d trees, of which '%s' is imported", trees,
                fc_read_text(diagnostics, chosen, "topology", ""));
    return fc_value_get(chosen, "tree");
}

static void read_items(const conf *self, char *text)
{
    fc_diagnostics *diagnostics = self->inventory->diagnostics;
    g_autoptr(fc_value) topologies =
        fc_yaml_parse_as_file(diagnostics, text, self->inventory->at.source);
    const fc_value *switches =
        fc_read_list(diagnostics, choose_tree(diagnostics, topologies), "switches");
    for (guint i = 0; i < fc_value_count(switches) && fc_is_ok(diagnostics); i++) {
        const fc_value *one = fc_value_item(switches, i);
        fc_read_required(diagnostics, one, "switch", "s0");
        add_switch(self, fc_read_text(diagnostics, one, "switch", NULL),
                   fc_read_text(diagnostics, one, "nodes", NULL),
                   fc_read_text(diagnostics, one, "children", NULL), one->at);
    }
}

static void read_tree(fc_inventory *inventory, char *text, void (*read)(const conf *, char *))
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(entry));
    g_array_set_clear_func(entries, clear_entry);
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) nodes = g_hash_table_new(g_str_hash, g_str_equal);
    conf self = {inventory, entries, numbers, nodes};
    read(&self, text);
    if (fc_is_ok(inventory->diagnostics))
        join_switches(&self, (entry *)(void *)entries->data);
    if (fc_is_ok(inventory->diagnostics))
        size_cables(&self, (entry *)(void *)entries->data);
}

static void read_conf(fc_inventory *inventory, char *text)
{
    read_tree(inventory, text, read_lines);
}

static void read_yaml(fc_inventory *inventory, char *text)
{
    read_tree(inventory, text, read_items);
}

const fc_import_format fc_import_slurm = {
    "Slurm's topology.conf", "^[ \\t]*(Switch|Block|Ring)Name\\s*=", .read = read_conf};
const fc_import_format fc_import_slurm_yaml = {
    "Slurm's topology.yaml",
    "^- +(topology|cluster_default|tree)\\s*:|^[ \\t]*- +\\{?topology\\s*:", .read = read_yaml};
