/* Reads a host file, and places ranks on its hosts as the program that launches the job would.
 *
 * Open MPI's mpirun ("host slots=4") fills each host in turn. A host that is named once without a
 * count has a slot for each core, and one that is named several times has a slot for each mention
 * (orte/util/hostfile/hostfile.c).
 *
 * MPICH's Hydra ("host:4") gives each line its count of ranks, or one, and starts again from the
 * top while ranks are left. Its -ppn replaces the counts (as mpiexec.hydra of MPICH 4.0 does).
 *
 * Slurm's srun ("host*4") takes one name for each rank, in order (srun(1),
 * --distribution=arbitrary). So does Open MPI's rankfile ("rank 0=host slot=0:0-23"), whose lines
 * may come in any order.
 */
#include "models/platform/hostfile.h"

#include <string.h>

#include "base/hostlist.h"
#include "base/limits.h"
#include "base/names.h"
#include "base/text.h"

typedef struct {
    int node, slots; /* 0 slots when the line gives none */
    fc_position at;
    int rank; /* in a rankfile */
} entry;

typedef struct {
    fc_diagnostics *diagnostics;
    const fc_topology *topology;
    GHashTable *listed_nodes; /* lower-case name -> node + 1, for a graph's many names */
    GArray *entries;
    fc_launcher syntax; /* the launcher whose syntax the file uses, or FC_ANY_LAUNCHER */
    guint ranked;       /* how many of the entries are a rankfile's */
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
    fc_fail(self->diagnostics, at,
            "the platform has no node '%s'; its nodes are %s to %s, or 0 to %d by number", host,
            first, last, self->topology->nodes - 1);
    return 0;
}

static int read_slots(const hostfile *self, const char *text, fc_position at)
{
    g_autoptr(fc_value) value = fc_value_scalar(text, at);
    return fc_read_int(self->diagnostics, value, NULL, 1, FC_MAX_RANKS, 1);
}

/* `list` has host names in Slurm's notation, each of which may follow a user's name and an @. */
static void add_hosts(hostfile *self, const char *list, int slots, fc_position at)
{
    g_autoptr(GPtrArray) hosts = g_ptr_array_new_with_free_func(g_free);
    fc_hostlist_expand(self->diagnostics, list, at, hosts);
    for (guint i = 0; i < hosts->len && fc_is_ok(self->diagnostics); i++) {
        char *host = hosts->pdata[i], *user_end = strchr(host, '@'), *star = strchr(host, '*');
        if (star) {
            *star = '\0';
            self->syntax = FC_SLURM;
        }
        entry found = {
            find_node(self, user_end && (!star || user_end < star) ? user_end + 1 : host, at),
            star ? read_slots(self, star + 1, at) : slots, at, 0};
        if (star && strchr(list, '['))
            fc_fail(self->diagnostics, at,
                    "write a line either with ranges or with counts after '*'");
        if (g_array_append_val(self->entries, found)->len > FC_MAX_RANKS)
            fc_fail(self->diagnostics, at, "the file is above the limit of 2^24 ranks");
    }
}

static entry *entry_at(const hostfile *self, guint index)
{
    return &g_array_index(self->entries, entry, index);
}

/* `words` are "rank", its number, its host, and its cores, which are not simulated. The host "+n2"
 * is the third of the job's. */
static void read_rank(hostfile *self, char **words, fc_position at)
{
    g_autoptr(fc_value) rank = fc_value_scalar(words[1], at);
    add_hosts(self, words[2] + (g_str_has_prefix(words[2], "+n") ? 2 : 0), 1, at);
    if (fc_is_ok(self->diagnostics) && self->entries->len > self->ranked)
        entry_at(self, self->ranked++)->rank =
            fc_read_int(self->diagnostics, rank, NULL, 0, FC_MAX_RANKS, 0);
    self->syntax = FC_SLURM;
}

static int compare_ranks(const void *left, const void *right)
{
    return ((const entry *)left)->rank - ((const entry *)right)->rank;
}

static void order_ranks(const hostfile *self)
{
    g_array_sort(self->entries, compare_ranks);
    for (guint i = 0; i < self->entries->len; i++)
        if (self->ranked != self->entries->len || entry_at(self, i)->rank != (int)i)
            fc_fail(self->diagnostics, entry_at(self, i)->at,
                    "a rankfile needs one line such as 'rank 0=host slot=0' for each rank from 0 "
                    "on, and no other lines");
}

static void read_line(hostfile *self, char *line, fc_position at)
{
    /* These options do not affect placement, and are skipped. */
    static const char other_keys[] = "user username port ifhn binding";
    line[strcspn(line, "#")] = '\0';
    bool has_colon = strchr(line, ':');
    g_auto(GStrv) words = fc_text_words(line, " \t=:");
    if (!words[0])
        return;
    if (g_ascii_strcasecmp(words[0], "rank") == 0 && words[1] && words[2]) {
        read_rank(self, words, at);
        return;
    }
    int slots = 0;
    char **word = words + 1;
    if (*word && g_ascii_isdigit(**word)) {
        slots = read_slots(self, *word++, at);
        self->syntax = has_colon ? FC_HYDRA : self->syntax;
    }
    for (; fc_is_ok(self->diagnostics) && *word; word += 2)
        if (word[1] && g_ascii_strcasecmp(*word, "slots") == 0) {
            slots = read_slots(self, word[1], at);
            self->syntax = FC_OPEN_MPI;
        } else if (!word[1] || (g_ascii_strncasecmp(*word, "max", 3) != 0 &&
                                fc_name_index(*word, other_keys) < 0)) {
            fc_fail(self->diagnostics, at,
                    "cannot read '%s'; write 'host', 'host slots=4' or "
                    "'host:4' on each line, and start a comment with #",
                    *word);
        }
    add_hosts(self, words[0], slots, at);
}

/* The first entry that names a host again after another host, as in a, b, a; or NULL. */
static const entry *first_revisit(const hostfile *self)
{
    g_autofree bool *is_seen = g_new0(bool, self->topology->nodes);
    for (guint i = 0; i < self->entries->len; i++) {
        int node = entry_at(self, i)->node;
        if (is_seen[node] && entry_at(self, i - 1)->node != node)
            return entry_at(self, i);
        is_seen[node] = true;
    }
    return NULL;
}

/* The scenario decides, else the file's syntax, else the library. But a file that alternates hosts
 * (a, b, a, b) is taken as Slurm's, since Open MPI's mpirun would ignore that order. */
static fc_launcher choose_launcher(const hostfile *self, fc_launch launch)
{
    if (launch.named != FC_ANY_LAUNCHER)
        return launch.named;
    if (self->syntax != FC_ANY_LAUNCHER)
        return self->syntax;
    const entry *again = launch.of_library == FC_OPEN_MPI ? first_revisit(self) : NULL;
    if (!again)
        return launch.of_library;
    fc_warn(self->diagnostics, again->at,
            "the hosts take turns, so they are read as srun does, a line for each rank; Open "
            "MPI's mpirun would fill one host after the other. Choose with 'placement: "
            "{hostfile: FILE, launcher: slurm}' or 'launcher: openmpi'");
    return FC_SLURM;
}

/* Leaves one entry for each host, at its first mention, with all its slots. */
static void merge_as_open_mpi(const hostfile *self, int ranks_per_node)
{
    g_autofree entry **first = g_new0(entry *, self->topology->nodes);
    guint kept = 0;
    for (guint i = 0; i < self->entries->len; i++) {
        entry host = *entry_at(self, i), *merged = first[host.node];
        if (merged)
            merged->slots = MIN(MAX(merged->slots, 1) + MAX(host.slots, 1), FC_MAX_RANKS);
        else
            *(first[host.node] = entry_at(self, kept++)) = host;
    }
    g_array_set_size(self->entries, kept);
    for (guint i = 0; i < kept; i++)
        if (entry_at(self, i)->slots == 0)
            entry_at(self, i)->slots = ranks_per_node;
}

/* Leaves one entry for each host, which takes that many ranks at its first mention. */
static void apply_ranks_per_node(const hostfile *self, int ranks_per_node)
{
    merge_as_open_mpi(self, ranks_per_node);
    for (guint i = 0; i < self->entries->len; i++)
        entry_at(self, i)->slots = ranks_per_node;
}

/* Appends the node of each rank to `nodes`. Goes through the entries once and, if it `wraps`, again
 * until a node is full. Returns the number of ranks in the first pass, all of which must fit. */
static int place_ranks(const hostfile *self, int ranks_per_node, bool wraps, GArray *nodes)
{
    g_autofree int *taken = g_new0(int, self->topology->nodes);
    for (guint i = 0; i < self->entries->len && fc_is_ok(self->diagnostics); i++) {
        const entry *host = entry_at(self, i);
        int slots = MAX(host->slots, 1);
        taken[host->node] += slots;
        if (taken[host->node] > ranks_per_node)
            fc_fail(self->diagnostics, host->at, "this puts %d ranks on a node with room for %d",
                    taken[host->node], ranks_per_node);
        for (int slot = 0; slot < slots && fc_is_ok(self->diagnostics); slot++)
            g_array_append_val(nodes, host->node);
    }
    int first_pass = (int)nodes->len;
    for (guint rank = 0; wraps && fc_is_ok(self->diagnostics); rank++) {
        int node = g_array_index(nodes, int, rank);
        if (taken[node]++ == ranks_per_node)
            break;
        g_array_append_val(nodes, node);
    }
    return first_pass;
}

fc_hosts fc_hostfile_read(fc_diagnostics *diagnostics, const fc_value *name,
                          const fc_topology *topology, fc_launch launch)
{
    fc_hosts hosts = {.nodes = g_array_new(FALSE, FALSE, sizeof(int))};
    g_autofree char *path = fc_value_path(name);
    g_autofree char *text = !fc_is_ok(diagnostics) ? NULL
                            : launch.is_inline
                                ? g_strdup(name->text)
                                : fc_text_read(path, FC_MAX_TEXT_BYTES, &diagnostics->error);
    if (!text)
        return hosts;
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int node = 0; topology->node_names && node < topology->nodes; node++)
        g_hash_table_insert(listed, g_ascii_strdown(topology->node_names->pdata[node], -1),
                            GINT_TO_POINTER(node + 1));
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(entry));
    hostfile self = {diagnostics, topology, listed, entries, FC_ANY_LAUNCHER, 0};
    fc_position at = launch.is_inline ? name->at : (fc_position){g_intern_string(path), 1, 1};
    for (char *cursor = text, *line; fc_is_ok(diagnostics) && (line = fc_text_line(&cursor));
         at.line++)
        read_line(&self, line, at);
    if (self.ranked)
        order_ranks(&self);
    if (entries->len == 0)
        fc_fail(diagnostics, name->at, "the host file %s names no host", path);
    if (!fc_is_ok(diagnostics))
        return hosts;
    hosts.launcher = choose_launcher(&self, launch);
    if (hosts.launcher == FC_OPEN_MPI)
        merge_as_open_mpi(&self, launch.ranks_per_node);
    if (hosts.launcher == FC_HYDRA && launch.is_per_node_given && !first_revisit(&self))
        apply_ranks_per_node(&self, launch.ranks_per_node);
    int usual_ranks =
        place_ranks(&self, launch.ranks_per_node, hosts.launcher == FC_HYDRA, hosts.nodes);
    if (fc_is_ok(diagnostics))
        hosts.usual_ranks = usual_ranks;
    else
        g_array_set_size(hosts.nodes, 0);
    return hosts;
}
