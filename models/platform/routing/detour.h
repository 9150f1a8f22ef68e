/* Decides how much of a subflow on a dragonfly goes the long way: between two groups through other
 * groups, and between two switches of a group through its other switches. */
#pragma once

#include "models/platform/topology/topology.h"

typedef struct fc_detours fc_detours;

typedef struct {
    int first, switches; /* it passes through one of the `switches` numbered from `first` */
    int units;
} fc_detour;

/* NULL if the dragonfly is too small to have any detour. */
fc_detours *fc_detours_new(const fc_topology *topology);
void fc_detours_free(fc_detours *detours);

/* Counts a subflow between two switches in (1) or out (-1). */
void fc_detours_count(fc_detours *detours, int from, int to, int change);

/* Writes the detours for a subflow of `units` units, and returns their number, which is at most
 * `units`. The remaining units go the direct way. */
int fc_detours_choose(const fc_detours *detours, int from, int to, uint64_t connection, int units,
                      fc_detour *chosen);
