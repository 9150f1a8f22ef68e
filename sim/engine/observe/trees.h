/* The congestion trees of a run on a lossless fabric: the links that each root has paused, and the
 * messages that it has held up though they do not cross it. A run and its rehearsals share them. */
#pragma once

#include "models/platform/fabric.h"
#include "sim/core/jitter.h"

typedef struct fc_trees fc_trees;

typedef struct {
    int from, to;           /* ranks */
    int from_node, to_node; /* of those */
    int egress;             /* the link by which it left its node */
    fc_ticks alone, lost;   /* its time with the fabric to itself, and what it took beyond that */
} fc_victim;

fc_trees *fc_trees_new(void);
void fc_trees_free(fc_trees *self);

/* The arguments are those of fc_pause_listener. */
void fc_trees_add_pause(fc_trees *self, int link, int next, int root, fc_ticks duration);

void fc_trees_add_victim(fc_trees *self, int root, fc_victim victim);

/* The trees that cost their victims most, for "congestion_trees". NULL if none is worth naming. */
json_t *fc_trees_describe(const fc_trees *self, const fc_fabric *fabric, fc_ticks run);
