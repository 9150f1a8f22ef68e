/* Finds the replicas of a job that must take the same time.
 *
 * Replicas that share a node or a contended link (contended.c) form a block, and blocks meet only
 * in the calls that span replicas. Two blocks are alike if their workers do the same, with the same
 * latencies, on contended links that have the same rates and the same traffic. */
#include "base/hash.h"
#include "models/runtime/tracks/state.h"

typedef struct {
    int replica;      /* one whose own traffic crosses it, plus 1 */
    uint64_t traffic; /* a sum of hashes */
} link_use;

typedef struct comparison {
    const fc_routines *routines;
    const fc_routine *routine;
    fc_fabric *fabric;
    link_use *links;
    int *parent;         /* of each replica, in a union-find forest of the blocks */
    int *place;          /* of each worker, among those of its block */
    uint64_t *signature; /* of each block, at its root */
    /* Of the connection that is being traced: */
    fc_subflow_visitor *visit;
    const fc_call_site *site;
    int sender, receiver, channel;
    fc_route route;
} comparison;

static int root_of(const comparison *self, int replica)
{
    int *parent = self->parent;
    while (parent[replica] != replica)
        replica = parent[replica] = parent[parent[replica]];
    return replica;
}

static int block_of(const comparison *self, int worker)
{
    return root_of(self, self->routine->replica_of[worker]);
}

/* Joins a worker's block with that of the replica in `noted`, or notes its own there. */
static void join(const comparison *self, int *noted, int worker)
{
    if (*noted)
        self->parent[block_of(self, worker)] = root_of(self, *noted - 1);
    else
        *noted = self->routine->replica_of[worker] + 1;
}

static void trace(void *context, const fc_op *send, const fc_call_site *site)
{
    comparison *self = context;
    self->site = site;
    self->sender = self->routines->members[send->rank].member;
    self->receiver = self->routines->members[send->peer].member;
    self->channel = send->channel;
    fc_send_visit_subflows(&self->routines->program, self->fabric, send, &self->route, self->visit,
                           self);
}

static void trace_all(comparison *self, fc_subflow_visitor *visit)
{
    self->visit = visit;
    fc_connections_visit(self->routines->jobs, trace, self);
}

static bool spans_replicas(const fc_call_site *site)
{
    return site && site->condensed.spans_replicas;
}

static void join_by_links(void *context, const fc_route *route, double wire_bytes G_GNUC_UNUSED)
{
    const comparison *self = context;
    for (int i = 0; !spans_replicas(self->site) && i < route->count; i++)
        if (self->routines->is_contended[route->hops[i].link])
            join(self, &self->links[route->hops[i].link].replica, self->sender);
}

/* A call that spans replicas counts only as traffic on the links of others. */
static void sign_route(void *context, const fc_route *route, double wire_bytes G_GNUC_UNUSED)
{
    const comparison *self = context;
    const fc_call_site *site = self->site;
    uint64_t name = fc_hash(site ? site->number + 1 : 0, self->channel);
    if (spans_replicas(site)) {
        name = fc_hash(name, site->request.grouping->group_of[self->sender]);
    } else {
        name = fc_hash(fc_hash(name, self->place[self->sender]), self->place[self->receiver]);
        self->signature[block_of(self, self->sender)] += fc_hash_real(name, route->delay_s);
    }
    for (int i = 0; i < route->count; i++)
        self->links[route->hops[i].link].traffic += fc_hash(name, route->hops[i].units);
}

static uint64_t hash_work(const comparison *self, int worker)
{
    const GPtrArray *tracks = self->routine->tracks->pdata[worker],
                    *sites = self->routines->jobs->sites;
    uint64_t hash = fc_hash(self->place[worker], fc_routine_location(self->routine, worker).slot);
    for (guint i = 0; i < tracks->len; i++)
        hash = fc_hash(hash, GPOINTER_TO_SIZE(tracks->pdata[i]));
    for (guint i = 0; i < sites->len; i++) {
        const fc_call_site *site = sites->pdata[i];
        const fc_grouping *grouping = site->request.grouping;
        int group = grouping->group_of[worker];
        if (group < 0 || spans_replicas(site))
            hash = fc_hash(hash, group);
        else
            hash = fc_hash(fc_hash(hash, GPOINTER_TO_SIZE(site->prepared[group])),
                           self->place[grouping->groups[group].members[0]]);
    }
    return hash;
}

static void sign_workers(const comparison *self)
{
    const fc_platform *platform = self->fabric->platform;
    g_autofree int *first_on_node = g_new0(int, platform->nodes); /* its place, plus 1 */
    g_autofree int *sizes = g_new0(int, self->routine->workers);
    for (int worker = 0; worker < self->routine->workers; worker++) {
        int block = block_of(self, worker),
            *first = &first_on_node[fc_routine_location(self->routine, worker).node];
        self->place[worker] = sizes[block]++;
        *first = *first ? *first : sizes[block];
        self->signature[block] += fc_hash(hash_work(self, worker), *first);
    }
    for (guint i = 0; i < platform->slow_ranks->len; i++) {
        int rank = g_array_index(platform->slow_ranks, fc_slow_rank, i).rank;
        if (rank < self->routines->program.ranks && self->routines->members[rank].job)
            self->signature[block_of(self, self->routines->members[rank].member)] +=
                fc_hash(i, rank);
    }
}

static void sign_blocks(comparison *self)
{
    g_autofree int *on_node = g_new0(int, self->fabric->platform->nodes);
    for (int worker = 0; worker < self->routine->workers; worker++)
        join(self, &on_node[fc_routine_location(self->routine, worker).node], worker);
    trace_all(self, join_by_links);
    sign_workers(self);
    trace_all(self, sign_route);
    for (int link = 0; link < self->fabric->link_count; link++)
        if (self->links[link].replica)
            self->signature[root_of(self, self->links[link].replica - 1)] +=
                fc_hash_real(self->links[link].traffic, fc_fabric_capacity(self->fabric, link));
}

int *fc_find_alike_workers(const fc_routines *routines, fc_fabric *fabric)
{
    const fc_routine *routine = routines->jobs->routine;
    int workers = routine->workers;
    g_autofree link_use *links = g_new0(link_use, fabric->link_count);
    g_autofree int *parent = g_new(int, workers), *place = g_new0(int, workers);
    g_autofree uint64_t *signature = g_new0(uint64_t, workers);
    for (int replica = 0; replica < workers; replica++)
        parent[replica] = replica;
    comparison self = {routines, routine, fabric, links, parent, place, signature, .visit = NULL};
    sign_blocks(&self);
    fc_route_clear(&self.route);

    /* From a block's signature and a place in it to the first such worker, plus 1. */
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    g_autofree int *first_alike = g_new(int, workers);
    for (int worker = 0; worker < workers; worker++) {
        void *key = GSIZE_TO_POINTER(fc_hash(signature[block_of(&self, worker)], place[worker]));
        if (!g_hash_table_contains(firsts, key))
            g_hash_table_insert(firsts, key, GINT_TO_POINTER(worker + 1));
        first_alike[worker] = GPOINTER_TO_INT(g_hash_table_lookup(firsts, key)) - 1;
    }
    return (int)g_hash_table_size(firsts) == workers ? NULL : g_steal_pointer(&first_alike);
}
