/* Shortest paths over the working cables of any graph, searched for one destination at a time. */
#pragma once

#include "models/platform/topology/graph.h"

typedef struct fc_paths fc_paths;

fc_paths *fc_paths_new(const fc_graph *graph);
void fc_paths_free(fc_paths *paths);

/* Writes the arcs from `at` that lie on a shortest path to `goal`, and returns their number. */
int fc_paths_next_arcs(fc_paths *paths, int at, int goal, int *arcs);

/* For each switch, the lowest-numbered one that it can reach. The caller frees the array. */
int *fc_paths_islands(const fc_graph *graph);
