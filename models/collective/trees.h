/* Trees over the ranks, and the steps that send a vector down one or reduce it up one, a segment at
 * a time. The shapes are those of Open MPI's coll_base_topo.c. */
#pragma once

#include "models/collective/patterns.h"

/* A k-nomial tree of the largest radix has 31 children at each of 5 levels. */
enum { FC_MOST_CHILDREN = 160, FC_NO_PARENT = -1 };

/* One rank's parent and children. The shapes below number the ranks from the root. */
typedef struct {
    int parent, count;
    int children[FC_MOST_CHILDREN];
    int widest; /* the root's number of children, in a binomial or k-nomial tree; else 0 */
} fc_tree_node;

/* `count` chains of nearly equal length hang from the root. */
void fc_tree_chains(const fc_call *call, int rank, int count, fc_tree_node *tree);

/* Filled level by level, with the odd ranks under one child of the root and the even under the
 * other. */
void fc_tree_binary(const fc_call *call, int rank, fc_tree_node *tree);

/* The children of r are r + 2^k for every 2^k above r. The nearest has the largest subtree. */
void fc_tree_binomial(const fc_call *call, int rank, fc_tree_node *tree);

/* Every subtree is a run of ranks. The children are listed from the farthest, and largest. */
void fc_tree_knomial(const fc_call *call, int rank, int radix, fc_tree_node *tree);

/* A step of a broadcast: receives a segment from the parent, and sends the previous one to `window`
 * children at a time. */
bool fc_tree_bcast(const fc_call *call, const fc_tree_node *tree, fc_span data, int window,
                   int64_t step, fc_step *out);

/* A step of a reduce: takes each segment from one child at a time, the last child first, and sends
 * the sum of the previous segment to the parent. */
bool fc_tree_reduce(const fc_call *call, const fc_tree_node *tree, int64_t step, fc_step *out);

/* How many ranks the subtree of `rank` has, in the k-nomial tree of radix 2. Not for the root. */
int fc_subtree_ranks(const fc_call *call, int rank);
