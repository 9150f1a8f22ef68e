/* Decides which node each rank runs on. */
#include "models/platform/placement.h"

#include <gsl/gsl_randist.h>
#include <string.h>

#include "base/hash.h"
#include "base/names.h"
#include "models/platform/hostfile.h"

enum { BLOCK, CYCLIC, RANDOM };
#define POLICIES "block cyclic random"

static const fc_key hostfile_rows[] = {
    {"hostfile", FC_KEY_TEXT,
     .meaning = "A host file in the form of Open MPI, MPICH or Slurm, or Open MPI's rankfile"},
    {"hosts", FC_KEY_TEXT,
     .meaning = "Instead of `hostfile`: the hosts themselves, as in `gpu[01-04]` or, with their "
                "ranks, `gpu01*8,gpu02*8`"},
    {"launcher", FC_KEY_CHOICE, .choices = FC_LAUNCHER_NAMES,
     .default_text = "by the file's form, or else the platform's library",
     .meaning = "Whose rules place the ranks on the file's hosts"},
    {0}};

static const fc_key_table hostfile_keys = {
    "placement", "placement", hostfile_rows,
    .summary = "A host file, with the launcher that would read it."};

/* The platform sets the limits of the counts, so the functions below read these keys themselves. */
static const fc_key placement_rows[] = {
    {"node_count", FC_KEY_INT, .least = 1, .default_text = "as few as hold the ranks",
     .meaning = "Spreads the ranks evenly over this many nodes"},
    {"ranks_per_node", FC_KEY_INT, .least = 1, .default_text = "the platform's",
     .meaning = "Puts at most this many ranks on each node"},
    {"placement", FC_KEY_ANY, "block", .table = &hostfile_keys,
     .schema = "{'type': 'string', 'examples': ['block', 'cyclic', 'random']}",
     .type_text = "a name or a file",
     .meaning = "`block` fills each node in turn, `cyclic` deals the ranks out to the nodes, and "
                "`random` fills nodes that the seed chooses. Any other text names a host file"},
    {0}};

const fc_key_table fc_placement_keys = {"rank_placement", "the scenario", placement_rows,
                                        .summary = "Where the ranks run."};

/* The host file that the scenario names, or NULL when it names a policy. */
static const fc_value *read_hostfile(fc_diagnostics *diagnostics, const fc_value *scenario)
{
    const fc_value *placement = fc_value_get(scenario, "placement");
    if (placement && placement->keys && fc_keys_check(diagnostics, placement, &hostfile_keys)) {
        bool has_hosts = fc_value_get(placement, "hosts");
        if (has_hosts == (fc_value_get(placement, "hostfile") != NULL))
            fc_fail(diagnostics, placement->at,
                    "give either 'hostfile', such as hosts.txt, or 'hosts'");
        return fc_read_scalar(diagnostics, placement, has_hosts ? "hosts" : "hostfile");
    }
    if (!placement || !fc_read_scalar(diagnostics, placement, NULL) ||
        fc_name_index(placement->text, POLICIES) >= 0)
        return NULL;
    g_autofree char *path = fc_value_path(placement);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return placement;
    g_autofree char *hint = fc_name_hint(placement->text, POLICIES);
    fc_fail(diagnostics, placement->at, "the placement '%s' is no host file; %s", placement->text,
            hint);
    return NULL;
}

static int read_ranks_per_node(fc_diagnostics *diagnostics, const fc_value *scenario,
                               const fc_platform *platform)
{
    int most = platform->node.ranks;
    return fc_read_int(diagnostics, scenario, "ranks_per_node", 1, most, most);
}

/* Where neither the scenario nor the file's form tells the launcher, the library does. NCCL has
 * none of its own, and is usually started by Open MPI's. */
static fc_hosts read_hosts(fc_diagnostics *diagnostics, const fc_value *scenario,
                           const fc_value *hostfile, const fc_platform *platform)
{
    const fc_library *library = &platform->library;
    bool is_mpich = library->kind == FC_MPI && fc_library_derives_from_mpich(library->mpi_name);
    fc_launch launch = {
        fc_read_choice(diagnostics, fc_value_get(scenario, "placement"), "launcher",
                       FC_LAUNCHER_NAMES, FC_ANY_LAUNCHER),
        is_mpich ? FC_HYDRA : FC_OPEN_MPI, read_ranks_per_node(diagnostics, scenario, platform),
        fc_value_get(scenario, "ranks_per_node"), fc_value_at(scenario, "placement.hosts")};
    return fc_hostfile_read(diagnostics, hostfile, platform->topology, launch);
}

int fc_placement_room(fc_diagnostics *diagnostics, const fc_value *scenario,
                      const fc_platform *platform)
{
    const fc_value *hostfile = read_hostfile(diagnostics, scenario);
    if (!hostfile)
        return read_ranks_per_node(diagnostics, scenario, platform) *
               fc_read_int(diagnostics, scenario, "node_count", 1, platform->nodes,
                           platform->nodes);
    g_auto(fc_hosts) hosts = read_hosts(diagnostics, scenario, hostfile, platform);
    return hosts.usual_ranks;
}

void fc_placement_warn_of_idle_hosts(fc_diagnostics *diagnostics, const fc_value *scenario,
                                     const fc_platform *platform, int ranks)
{
    const fc_value *hostfile = read_hostfile(diagnostics, scenario);
    if (!hostfile)
        return;
    g_auto(fc_hosts) hosts = read_hosts(diagnostics, scenario, hostfile, platform);
    g_autofree bool *is_seen = g_new0(bool, platform->nodes);
    int idle = 0, first_idle = 0;
    for (int rank = 0; rank < hosts.usual_ranks; rank++) {
        int node = g_array_index(hosts.nodes, int, rank);
        if (!is_seen[node] && rank >= ranks && idle++ == 0)
            first_idle = node;
        is_seen[node] = true;
    }
    if (idle == 0)
        return;
    g_autofree char *name = fc_topology_node_name(platform->topology, first_idle);
    g_autofree char *subject =
        idle == 1 ? g_strdup_printf("the host %s of %s stays", name, hostfile->text)
                  : g_strdup_printf("%d hosts of %s, from %s on, stay", idle, hostfile->text, name);
    fc_warn(
        diagnostics, hostfile->at, "%s unused, since the hosts before %s all %d ranks%s", subject,
        idle == 1 ? "it take" : "them take", ranks,
        hosts.launcher == FC_OPEN_MPI && ranks > 1 && platform->node.ranks > 1
            ? "; Open MPI fills each host first, so give 'slots=' or ranks_per_node to spread them"
            : "");
}

/* A random set of the platform's nodes in a random order, as a busy scheduler gives. */
static int *shuffled_nodes(int count, uint64_t seed)
{
    int *nodes = g_new(int, count);
    for (int i = 0; i < count; i++)
        nodes[i] = i;
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    gsl_rng_set(random, fc_hash(seed, RANDOM));
    gsl_ran_shuffle(random, nodes, (size_t)count, sizeof *nodes);
    gsl_rng_free(random);
    return nodes;
}

static void place_by_policy(fc_diagnostics *diagnostics, const fc_value *scenario,
                            const fc_platform *platform, uint64_t seed, fc_placement *placement)
{
    int policy = fc_read_choice(diagnostics, scenario, "placement", POLICIES, BLOCK);
    int per_node = read_ranks_per_node(diagnostics, scenario, platform), ranks = placement->ranks;
    int given = fc_read_int(diagnostics, scenario, "node_count", 1, MIN(platform->nodes, ranks), 0);
    int nodes = given ? given : fc_divide_up(ranks, per_node);
    g_autofree int *chosen = policy == RANDOM ? shuffled_nodes(platform->nodes, seed) : NULL;
    /* With `node_count`, the ranks are spread evenly, and the first `fuller` nodes take one more
     * than `least`. Without it, each node is filled before the next. */
    int least = given ? ranks / nodes : per_node, fuller = given ? ranks % nodes : 0;
    for (int rank = 0, node = 0, slot = 0; rank < ranks; rank++, slot++) {
        if (slot == least + (node < fuller)) {
            node++;
            slot = 0;
        }
        placement->locations[rank] = policy == CYCLIC
                                         ? (fc_location){rank % nodes, rank / nodes}
                                         : (fc_location){chosen ? chosen[node] : node, slot};
    }
    placement->nodes = nodes;
}

static void place_by_file(fc_diagnostics *diagnostics, const fc_value *scenario,
                          const GArray *nodes, const fc_platform *platform, fc_placement *placement)
{
    fc_read_unused(diagnostics, scenario, "node_count", "with a host file");
    g_autofree int *taken = g_new0(int, platform->nodes);
    for (int rank = 0; rank < placement->ranks && fc_is_ok(diagnostics); rank++) {
        int node = g_array_index(nodes, int, rank);
        placement->nodes += taken[node] == 0;
        placement->locations[rank] = (fc_location){node, taken[node]++};
    }
}

fc_placement *fc_placement_read(fc_diagnostics *diagnostics, const fc_value *scenario,
                                const fc_platform *platform, int ranks, uint64_t seed)
{
    const fc_value *hostfile = read_hostfile(diagnostics, scenario);
    const fc_value *asked = fc_value_get(scenario, "ranks");
    g_auto(fc_hosts) hosts =
        hostfile ? read_hosts(diagnostics, scenario, hostfile, platform) : (fc_hosts){0};
    int room =
        hostfile ? (int)hosts.nodes->len : fc_placement_room(diagnostics, scenario, platform);
    if (ranks > room)
        fc_fail(diagnostics, asked ? asked->at : FC_NOWHERE,
                "%d ranks do not fit: %s has room for %d%s; ask for fewer or %s", ranks,
                hostfile ? hostfile->text : platform->name, room,
                hostfile || room == fc_platform_ranks(platform) ? "" : " as they are placed",
                hostfile ? "list more hosts"
                : room == fc_platform_ranks(platform)
                    ? "raise nodes.count"
                    : "use more nodes, or raise nodes.ranks_per_node");
    if (!fc_is_ok(diagnostics))
        return NULL;
    g_autoptr(fc_placement) placement = g_new(fc_placement, 1);
    *placement = (fc_placement){ranks, 0, g_new(fc_location, ranks)};
    if (hostfile)
        place_by_file(diagnostics, scenario, hosts.nodes, platform, placement);
    else
        place_by_policy(diagnostics, scenario, platform, seed, placement);
    return fc_is_ok(diagnostics) ? g_steal_pointer(&placement) : NULL;
}

void fc_placement_free(fc_placement *placement)
{
    if (placement)
        g_free(placement->locations);
    g_free(placement);
}

bool *fc_placement_taken_nodes(const fc_placement *placement, const fc_platform *platform)
{
    bool *taken = g_new0(bool, platform->nodes);
    for (int rank = 0; rank < placement->ranks; rank++)
        taken[placement->locations[rank].node] = true;
    return taken;
}

int fc_placement_count_domains(const fc_placement *placement, const fc_platform *platform)
{
    g_autofree bool *taken = fc_placement_taken_nodes(placement, platform);
    int domains = 0;
    for (int node = 0, last = -1; node < platform->nodes; node++) {
        domains += taken[node] && fc_distance_between(platform, last, node) == FC_ACROSS_NETWORK;
        last = taken[node] ? node : last;
    }
    return domains;
}

int fc_take_free_node(bool *taken, const fc_platform *platform)
{
    bool *first = memchr(taken, false, platform->nodes);
    *first = true;
    return (int)(first - taken);
}
