/* Switches and the cables between them, as a directed graph. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* One direction of a cable. */
typedef struct {
    int from, to;
    double bandwidth_Bps; /* 0 when it has failed */
    double delay_s;
} fc_arc;

typedef struct {
    int switch_count, arc_count;
    fc_arc *arcs; /* ordered by `from`, then by `to` */
    int *first;   /* the arcs that leave switch s are first[s] to first[s + 1] - 1 */
    int *cables;  /* only in a pooled graph: how many working cables each arc stands for */
} fc_graph;

/* Takes `arcs`, an array of fc_arc in any order. */
fc_graph *fc_graph_new(int switch_count, GArray *arcs);
void fc_graph_free(fc_graph *graph);

/* The graph in which switch `pool_of[s]` stands for s, with parallel arcs added into one. */
fc_graph *fc_graph_pool(const fc_graph *graph, const int *pool_of);

/* Finds the switches that are equivalent for routing: those with the same bandwidth to each class
 * of equivalent switches, such as the spines of a tree. Returns the lowest number in each switch's
 * class. A `distinct` switch is in a class of its own. The caller frees the array. */
int *fc_graph_find_alike(const fc_graph *graph, const bool *distinct);

/* The first arc from `from` to a switch numbered `to` or higher. */
int fc_graph_seek(const fc_graph *graph, int from, int to);

/* Writes the arcs from `from` to the switches `low` to `high` - 1, and returns their number. */
int fc_graph_arcs_into(const fc_graph *graph, int from, int low, int high, int *arcs);

enum { FC_UNREACHED = -1 };

/* A breadth-first search over working arcs, from the first `count` switches of `queue`, which has
 * room for all. Gives every switch whose `distance` is FC_UNREACHED its distance in cables, and
 * returns how many switches `queue` then holds, in order of distance. */
int fc_graph_search(const fc_graph *graph, int *queue, int count, int *distance);

/* An array of FC_UNREACHED, one for each switch. The caller frees it. */
int *fc_graph_unreached(const fc_graph *graph);
