/* The wiring of a network: switches, the cables between them, and the ports where NICs plug in.
 * Each kind of topology is one file in topology/ and one row of the table in kinds.c. */
#pragma once

#include "models/link/link.h"
#include "models/platform/topology/graph.h"

typedef struct fc_topology fc_topology;

/* Writes the arcs that lead from switch `at` towards switch `goal` on a healthy network, and
 * returns their number. With `ordered`, keeps to a fixed order of dimensions. `graph` is the
 * topology's own or its pooled form. */
typedef int fc_next_arcs(const fc_topology *topology, const fc_graph *graph, int at, int goal,
                         bool ordered, int *arcs);

/* Some parallel cables from a node or a switch up to a switch. */
typedef struct {
    int node, lower; /* one of them is -1 */
    int upper;       /* the same as `lower` where one switch has taken the place of both */
    int cables;
} fc_bundle;

typedef struct {
    const char *name, *alias;
    fc_key_table keys;  /* its own, without `kind` */
    bool lists_nodes;   /* its keys list the nodes, so `nodes.count` is optional */
    bool can_be_copied; /* into planes and sites. Its top level is its last pool of switches */
    void (*build)(fc_diagnostics *diagnostics, const fc_value *map, fc_topology *topology);
    fc_next_arcs *next_arcs; /* NULL to search the graph */
    /* The one arc that a static route to a port takes from a switch on a healthy network. NULL
     * leaves the choice among the next arcs to the router. */
    int (*static_arc)(const fc_topology *topology, int at, int to_port);
    /* For the narrowest bisection. NULL when that divides the nodes in their own order. */
    bool (*in_first_half)(const fc_topology *topology, int node);
    /* Optional, for a stored fault that names a switch `one`, or a link from `one` to `other`, that
     * only an earlier release had. Appends an fc_bundle for the cables that have replaced it. */
    void (*migrate_fault)(const fc_topology *topology, const char *one, const char *other,
                          GArray *bundles);
} fc_topology_kind;

typedef struct {
    char *name;
    int pool; /* adaptive routing merges equivalent switches into this one */
} fc_switch;

/* What must be bought. A splitter cable counts once, however many NICs it joins. */
typedef struct {
    int nics, switches;
    int nic_cables, switch_cables;
    int long_cables; /* between sites; `switch_cables` does not include them */
} fc_parts;

struct fc_topology {
    const fc_topology_kind *kind;
    char *summary;
    int nodes, nics;
    double nic_Bps;
    int links_per_port; /* the NICs that share one port of a switch */
    GArray *switches;   /* of fc_switch */
    GArray *new_arcs;   /* while it is being built */
    fc_graph *graph;
    fc_parts parts; /* counted from the graph, unless the kind sets the switches and cables */
    void *shape;    /* the kind's private data */
    int group_size; /* the switches in a dragonfly's group; 0 elsewhere */
    bool single_pooled_path;  /* pooling leaves one path between any two ports */
    bool irregular;           /* it may be in pieces, or lack its kind's symmetry */
    bool needs_virtual_lanes; /* its routes form cycles by design, so real ones have lanes */
    int planes;               /* the pieces that it has by design; NIC n is in plane n mod this */
    int site_switches, site_nodes; /* those of each site; no switches where there is only one */
    double site_latency_s;
    double backplane_Bps; /* of its one switch; 0 for no limit */

    /* Ports are numbered switch by switch. Regular wiring computes them from these... */
    int port_count;
    int leaf_size;
    int leaves_per_group; /* when only the first switches of each group have ports */
    bool rails;
    /* ...and an explicit graph lists them. */
    GPtrArray *node_names;
    int *first_nic, *nic_port, *port_switch;
    double *port_Bps; /* NULL while every port has nic_Bps */
    int *port_split;  /* each port's own links_per_port; NULL where wiring is regular */
};

/* Builds a topology of one kind from its keys. `nodes` and `nics` may be 0, for a graph to supply
 * them. NULL after an error. */
fc_topology *fc_topology_build(fc_diagnostics *diagnostics, const fc_topology_kind *kind,
                               const fc_value *map, int nodes, int nics, const fc_link *nic_link);
void fc_topology_free(fc_topology *topology);

/* The steps before and after a kind's `build`. The second makes the graph and counts the parts. */
fc_topology *fc_topology_new(const fc_topology_kind *kind, int nodes, int nics,
                             const fc_link *nic_link);
void fc_topology_finish(fc_topology *topology);

/* The key `uplink`, for the kinds' tables to include, and the bandwidth that it gives. */
extern const fc_key_table fc_uplink_keys;
double fc_topology_read_uplink(fc_diagnostics *diagnostics, const fc_value *map,
                               const fc_topology *topology);

/* The links_per_port of a link's name, file or mapping; 1 for one that gives only a bandwidth. */
int fc_topology_split_of(const fc_value *link);

/* Helpers for the kinds' `build`. A new switch is its own pool. fc_topology_fits refuses a network
 * that is above the limits, and returns fc_is_ok(). */
int fc_topology_add_switch(fc_topology *topology, const char *format, ...) G_GNUC_PRINTF(2, 3);
void fc_topology_add_cables(fc_topology *topology, fc_arc cable, int count);
bool fc_topology_fits(fc_diagnostics *diagnostics, const fc_value *map, double switches,
                      double cables);

static inline fc_switch *fc_topology_switch(const fc_topology *topology, int index)
{
    return &g_array_index(topology->switches, fc_switch, index);
}

/* The rate of a switch's port that is not split, which cables between switches have by default. */
static inline double fc_topology_full_port_Bps(const fc_topology *topology)
{
    return topology->nic_Bps * topology->links_per_port;
}

static inline int fc_topology_nics_of(const fc_topology *topology, int node)
{
    return topology->first_nic ? topology->first_nic[node + 1] - topology->first_nic[node]
                               : topology->nics;
}

static inline int fc_topology_port(const fc_topology *topology, int node, int nic)
{
    if (topology->first_nic)
        return topology
            ->nic_port[topology->first_nic[node] + nic % fc_topology_nics_of(topology, node)];
    if (!topology->rails)
        return node * topology->nics + nic;
    int size = topology->leaf_size;
    return (node / size * topology->nics + nic) * size + node % size;
}

static inline int fc_topology_switch_at(const fc_topology *topology, int port)
{
    if (topology->port_switch)
        return topology->port_switch[port];
    int leaf = port / topology->leaf_size, leaves = topology->leaves_per_group;
    return leaves ? leaf / leaves * topology->group_size + leaf % leaves : leaf;
}

static inline double fc_topology_port_Bps(const fc_topology *topology, int port)
{
    return topology->port_Bps ? topology->port_Bps[port] : topology->nic_Bps;
}

/* Each switch's level: its distance in cables from the nearest switch that has NICs. Failed cables
 * count, so that a fault moves no switch to another tier. The caller frees the array. */
int *fc_topology_levels(const fc_topology *topology);

/* The caller frees the name. The searches return -1 for a name that is not there. */
char *fc_topology_node_name(const fc_topology *topology, int node);
int fc_topology_find_node(const fc_topology *topology, const char *name);
int fc_topology_find_switch(const fc_topology *topology, const char *name);

static inline int fc_divide_up(int dividend, int divisor)
{
    return (int)(((int64_t)dividend + divisor - 1) / divisor);
}
