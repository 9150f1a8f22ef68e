/* Trees over the ranks, and the steps that send a vector down one or reduce it up one, a segment at
 * a time. The shapes are those of Open MPI's coll_base_topo.c. */
#pragma once

#include "models/collective/patterns.h"

/* A k-nomial tree of the largest radix has 31 children at each of 5 levels. */
enum { FC_MOST_CHILDREN = 160, FC_NO_PARENT = -1 };

/* One rank's place in a tree. */
typedef struct {
    int parent, count;
    int children[FC_MOST_CHILDREN];
    int widest; /* the root's children, in a tree where they may be more than a window */
} fc_tree;

/* `count` chains of nearly equal length hang from the root. */
void fc_tree_chains(const fc_call *call, int rank, int count, fc_tree *tree);

/* Filled level by level, with the odd ranks under one child of the root and the even under the
 * other. */
void fc_tree_binary(const fc_call *call, int rank, fc_tree *tree);

/* The children of r are r + 2^k for every 2^k above r. The nearest has the largest subtree. */
void fc_tree_binomial(const fc_call *call, int rank, fc_tree *tree);

/* Every subtree is a run of ranks. The children are listed from the farthest, and largest. */
void fc_tree_knomial(const fc_call *call, int rank, int radix, fc_tree *tree);

/* Receives each segment while sending the one before it, to `window` children at a time. */
bool fc_tree_bcast(const fc_call *call, const fc_tree *tree, fc_span data, int window, int64_t step,
                   fc_step *out);

/* Takes each segment from one child at a time, the last one first. */
bool fc_tree_reduce(const fc_call *call, const fc_tree *tree, int64_t step, fc_step *out);

/* The ranks in the subtree of a rank of the k-nomial tree of radix 2. */
int fc_tree_span(const fc_call *call, int rank);
