/* One rank's Chakra file, on its way to a graph: nodes.c reads it, order.c sorts its nodes by their
 * dependencies, and build.c makes the graph. groups.c reads the members of its groups. */
#pragma once

#include "base/json.h"
#include "models/workload/replay/gpu/trace/trace.h"

enum {
    FC_CHAKRA_METADATA = 1,
    FC_CHAKRA_SEND = 5,
    FC_CHAKRA_RECEIVE,
    FC_CHAKRA_COLLECTIVE,
    FC_CHAKRA_LAST_TYPE = 9
};

/* A number is negative where the node does not give it. */
typedef struct {
    uint64_t id;
    const char *name, *group;
    double seconds, flops, tensor_bytes, bytes;
    int type, collective, peer, tag;
    int64_t thread, stream;
    /* In the file's `dependencies`: first those on data, and then those of control. */
    uint32_t first_dependency, on_data, on_control;
    bool is_on_host;
} fc_chakra_node;

typedef struct {
    fc_diagnostics *diagnostics;
    fc_position at;
    GArray *nodes;
    GArray *dependencies; /* ids; after ordering, indices of nodes */
    GStringChunk *texts;
    json_t *groups; /* from a name to a list of ranks, as its metadata nodes give them */
    /* It was converted from a real run, so its nodes name their threads or streams, and their ids
     * are in the order of their launches. */
    bool is_recorded;
} fc_chakra_file;

/* nodes.c. The file has no nodes after an error. */
fc_chakra_file *fc_chakra_file_read(fc_diagnostics *diagnostics, const char *path);
void fc_chakra_file_free(fc_chakra_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_chakra_file, fc_chakra_file_free)

/* order.c: the indices of all nodes, each after those that it depends on. Only the `on_data`
 * dependencies of each count afterwards. NULL after an error. */
GArray *fc_chakra_order(fc_chakra_file *file);

/* build.c. A group gets no members yet. */
void fc_chakra_build(const fc_chakra_file *file, const GArray *order, fc_gpu_trace *trace,
                     fc_rank_graph *graph);

/* groups.c: adds the groups of the JSON files beside a trace to `groups`. */
void fc_chakra_read_group_files(fc_diagnostics *diagnostics, const char *path, json_t *groups);
/* The same for the values of a metadata node. */
void fc_chakra_read_group_metadata(const char *values, size_t length, json_t *groups);
/* One more than the highest rank in any of the groups. */
int fc_chakra_groups_world(const json_t *groups);
/* Gives the groups of all the trace's graphs their members. */
void fc_chakra_fill_groups(fc_diagnostics *diagnostics, const json_t *groups,
                           const fc_gpu_trace *trace);

static inline fc_chakra_node *fc_chakra_node_at(const fc_chakra_file *file, uint64_t index)
{
    return &g_array_index(file->nodes, fc_chakra_node, index);
}

static inline uint64_t *fc_chakra_dependency(const fc_chakra_file *file, const fc_chakra_node *node,
                                             uint32_t index)
{
    return &g_array_index(file->dependencies, uint64_t, node->first_dependency + index);
}
