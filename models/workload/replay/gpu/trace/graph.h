/* What one rank of a GPU job did, as a graph. PyTorch's and Chakra's traces are both read into this
 * form. A node starts when all its edges have been followed, and an edge may take time itself.
 *
 * The graph holds no waiting: the time that a rank spent waiting for a collective is an edge from
 * that collective. Its recorded times count from the start of the rank's first step. */
#pragma once

#include "base/diagnostics.h"
#include "models/collective/collective.h"

typedef enum {
    FC_NODE_JOIN, /* only waits for its edges */
    FC_NODE_WORK,
    FC_NODE_CALL,
    FC_NODE_MESSAGE,
} fc_node_kind;

enum { FC_FIRST_NODE = 0, FC_MOST_QUEUES = 32, FC_NO_QUEUE = FC_MOST_QUEUES };

typedef struct {
    double seconds;      /* of work */
    double compute_s;    /* the part of that in which the GPU computes or copies */
    uint32_t item;       /* an index into the graph's `calls` or `messages` */
    uint32_t inputs;     /* how many edges lead to it */
    uint32_t first_edge; /* of those that leave it, once the graph is sealed */
    uint8_t kind;
    uint8_t queue;   /* work in one queue takes turns, as on a stream or a host thread */
    bool is_earlier; /* it stands for work that was launched before the first step */
} fc_graph_node;

typedef struct {
    uint32_t from, to;
    double delay_s;
} fc_graph_edge;

/* A process group, as one of its members knows it. */
typedef struct {
    char *name, *description; /* either may be empty */
    GArray *members;          /* ranks, ascending */
    GArray *calls;            /* indices into the graph's `calls`, in order */
} fc_traced_group;

typedef struct {
    fc_collective_id collective;
    uint64_t bytes; /* the whole buffer: of an allgather the result, of an all-to-all the input */
    uint32_t node;
    int group;
    uint32_t serial;          /* its number among its group's calls */
    double recorded_s, end_s; /* 0 if the trace has no times */
    int dimensions;           /* of its tensor that are longer than 1; 0 if that is not known */
    bool is_blocking;         /* the computation that was launched next waited for it */
} fc_traced_call;

typedef struct {
    int peer;
    uint32_t tag;
    uint64_t bytes;
    uint32_t node;
    uint32_t peer_node; /* of the other end, in the peer's graph, once the ends have been paired */
    double recorded_s;
    bool is_send;
    bool is_synchronous; /* the send cannot end before the receive has begun */
} fc_traced_message;

/* When a rank's steps began and ended. The GPU begins when it has finished all earlier work. */
typedef struct {
    double host_start_s, start_s, host_end_s, end_s;
} fc_rank_span;

typedef struct {
    fc_position at; /* its file */
    int rank;
    GArray *nodes, *edges, *calls, *messages;
    GPtrArray *groups;
    int queues;
    uint32_t host_end; /* the node at which the host has finished the last step */

    double clock_s;        /* when it began, by its own clock */
    double late_s;         /* how long after the first rank it began */
    double backlog_s;      /* until its GPU has finished the work of earlier steps */
    fc_rank_span recorded; /* zeros if the trace has no times */
    double compute_s;      /* for which the GPU computes */
    double kept_s;         /* of communication that keeps its recorded time */
} fc_rank_graph;

/* The new graph has only FC_FIRST_NODE. */
fc_rank_graph *fc_rank_graph_new(const char *path, int rank);
void fc_rank_graph_free(void *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_rank_graph, fc_rank_graph_free)

/* These return the new node. A call also waits for the one before it in its group. */
uint32_t fc_graph_add_join(fc_rank_graph *graph);
uint32_t fc_graph_add_work(fc_rank_graph *graph, double seconds, double compute_s, int queue);
uint32_t fc_graph_add_call(fc_rank_graph *graph, fc_traced_call call);
uint32_t fc_graph_add_message(fc_rank_graph *graph, fc_traced_message message);

/* `from` must be the older node, so the graph has no cycle. */
void fc_graph_add_edge(fc_rank_graph *graph, uint32_t from, uint32_t to, double delay_s);

/* Takes `members`, and returns the group's index. */
int fc_graph_add_group(fc_rank_graph *graph, const char *name, const char *description,
                       GArray *members);

/* The index of the group with that name, or -1. */
int fc_graph_find_group(const fc_rank_graph *graph, const char *name);

/* Ends the building: nodes without edges follow the first, and the edges that leave a node come to
 * stand together, shortest first. */
void fc_graph_seal(fc_rank_graph *graph);

/* An array of `count` ranks. */
GArray *fc_ranks_in_steps(int first, int stride, int count);

/* Sorts ranks. False if there are none, or if one repeats or is not below `world`. */
bool fc_ranks_sort(GArray *ranks, int world);

/* "0 to 7" or "0, 8, 16, ...". The caller frees it. */
char *fc_ranks_text(const GArray *ranks);

static inline fc_graph_node *fc_graph_node_at(const fc_rank_graph *graph, uint32_t node)
{
    return &g_array_index(graph->nodes, fc_graph_node, node);
}

static inline fc_graph_edge *fc_graph_edge_at(const fc_rank_graph *graph, uint32_t edge)
{
    return &g_array_index(graph->edges, fc_graph_edge, edge);
}

/* Whether that edge exists, and leaves the node. */
static inline bool fc_graph_edge_leaves(const fc_rank_graph *graph, uint32_t edge, uint32_t node)
{
    return edge < graph->edges->len && fc_graph_edge_at(graph, edge)->from == node;
}

static inline fc_traced_call *fc_graph_call_at(const fc_rank_graph *graph, uint32_t index)
{
    return &g_array_index(graph->calls, fc_traced_call, index);
}

static inline fc_traced_message *fc_graph_message_at(const fc_rank_graph *graph, uint32_t index)
{
    return &g_array_index(graph->messages, fc_traced_message, index);
}

static inline fc_traced_group *fc_graph_group_at(const fc_rank_graph *graph, int index)
{
    return graph->groups->pdata[index];
}

/* A group's call number `serial`. */
static inline fc_traced_call *fc_group_call_at(const fc_rank_graph *graph,
                                               const fc_traced_group *group, uint32_t serial)
{
    return fc_graph_call_at(graph, g_array_index(group->calls, uint32_t, serial));
}

static inline int fc_rank_at(const GArray *ranks, guint position)
{
    return g_array_index(ranks, int, position);
}
