/* Reads a host file as Open MPI ("host slots=4"), MPICH ("host:4") or Slurm (a line a rank) write
 * it. */
#include "models/platform/hostfile.h"

#include <string.h>

#include "base/hostlist.h"
#include "base/limits.h"
#include "base/text.h"

typedef struct {
    int node, slots; /* 0 slots when the line gives none */
    fc_position at;
} entry;

typedef struct {
    fc_reader *reader;
    const fc_topology *topology;
    GHashTable *listed_nodes; /* lower-case name -> node + 1, for a graph's many names */
    GArray *entries;
} hostfile;

static int find_name(const hostfile *self, const char *name)
{
    if (!self->topology->node_names)
        return fc_topology_find_node(self->topology, name);
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return GPOINTER_TO_INT(g_hash_table_lookup(self->listed_nodes, lower)) - 1;
}

/* A host is a node's name, that name with a domain, or its number. */
static int find_node(const hostfile *self, const char *host, fc_position at)
{
    g_autofree char *short_name = g_strndup(host, strcspn(host, "."));
    int node = find_name(self, host);
    guint64 number = 0;
    if (node >= 0 || (node = find_name(self, short_name)) >= 0)
        return node;
    if (g_ascii_string_to_unsigned(host, 10, 0, self->topology->nodes - 1, &number, NULL))
        return (int)number;
    g_autofree char *first = fc_topology_node_name(self->topology, 0);
    g_autofree char *last = fc_topology_node_name(self->topology, self->topology->nodes - 1);
    fc_reader_fail(self->reader, at,
                   "the platform has no node '%s'; its nodes are %s to %s, or 0 to %d by number",
                   host, first, last, self->topology->nodes - 1);
    return 0;
}

static int read_slots(const hostfile *self, const char *text, fc_position at)
{
    g_autoptr(fc_value) value = fc_value_scalar(text, at);
    return fc_read_int(self->reader, value, NULL, 1, FC_MAX_RANKS, 1);
}

static void read_line(hostfile *self, char *line, fc_position at)
{
    line[strcspn(line, "#")] = '\0';
    g_auto(GStrv) words = fc_text_words(line, " \t=:");
    if (!words[0])
        return;
    int slots = 0;
    char **word = words + 1;
    if (*word && g_ascii_isdigit(**word))
        slots = read_slots(self, *word++, at);
    for (; fc_reader_ok(self->reader) && *word; word += 2)
        if (word[1] && g_ascii_strcasecmp(*word, "slots") == 0)
            slots = read_slots(self, word[1], at);
        else if (!word[1] || g_ascii_strncasecmp(*word, "max", 3) != 0)
            fc_reader_fail(self->reader, at,
                           "cannot read '%s'; write 'host', 'host slots=4' or "
                           "'host:4' on each line, and start a comment with #",
                           *word);
    g_autoptr(GPtrArray) hosts = g_ptr_array_new_with_free_func(g_free);
    fc_hostlist_expand(self->reader, words[0], at, hosts);
    for (guint i = 0; i < hosts->len && fc_reader_ok(self->reader); i++) {
        entry found = {find_node(self, hosts->pdata[i], at), slots, at};
        if (g_array_append_val(self->entries, found)->len > FC_MAX_RANKS)
            fc_reader_fail(self->reader, at, "the file is above the limit of 2^24 ranks");
    }
}

/* A host named once without a count takes a full node of ranks, as mpirun gives it.
 * In a file that repeats hosts, each such line is one rank. */
static void seat_ranks(const hostfile *self, int ranks_per_node, GArray *nodes)
{
    g_autofree int *mentions = g_new0(int, self->topology->nodes);
    g_autofree int *taken = g_new0(int, self->topology->nodes);
    bool repeats = false;
    for (guint i = 0; i < self->entries->len; i++)
        repeats |= mentions[g_array_index(self->entries, entry, i).node]++ > 0;
    for (guint i = 0; i < self->entries->len && fc_reader_ok(self->reader); i++) {
        const entry *host = &g_array_index(self->entries, entry, i);
        int slots = host->slots ? host->slots : repeats ? 1 : ranks_per_node;
        taken[host->node] += slots;
        if (taken[host->node] > ranks_per_node)
            fc_reader_fail(self->reader, host->at, "this puts %d ranks on a node with room for %d",
                           taken[host->node], ranks_per_node);
        for (int slot = 0; slot < slots && fc_reader_ok(self->reader); slot++)
            g_array_append_val(nodes, host->node);
    }
}

GArray *fc_hostfile_read(fc_reader *reader, const fc_value *name, const fc_topology *topology,
                         int ranks_per_node)
{
    GArray *nodes = g_array_new(FALSE, FALSE, sizeof(int));
    g_autofree char *path = fc_value_path(name);
    g_autofree char *text =
        fc_reader_ok(reader) ? fc_text_read(path, FC_MAX_TEXT_BYTES, &reader->error) : NULL;
    if (!text)
        return nodes;
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int node = 0; topology->node_names && node < topology->nodes; node++)
        g_hash_table_insert(listed, g_ascii_strdown(topology->node_names->pdata[node], -1),
                            GINT_TO_POINTER(node + 1));
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(entry));
    hostfile self = {reader, topology, listed, entries};
    fc_position at = {g_intern_string(path), 1, 1};
    for (char *cursor = text, *line; fc_reader_ok(reader) && (line = fc_text_line(&cursor));
         at.line++)
        read_line(&self, line, at);
    if (entries->len == 0)
        fc_reader_fail(reader, name->at, "the host file %s names no host", path);
    seat_ranks(&self, ranks_per_node, nodes);
    return fc_reader_ok(reader) ? nodes : g_array_set_size(nodes, 0);
}
