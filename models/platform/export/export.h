/* Writes a platform for other tools. */
#pragma once

#include "models/platform/fabric.h"

/* The switches, nodes and cables as an undirected Graphviz graph. */
void fc_export_graphviz(GString *out, const fc_platform *platform);

/* A SimGrid platform with a host for each placed rank, in order, and every route between them. */
void fc_export_simgrid(fc_diagnostics *diagnostics, GString *out, const fc_platform *platform,
                       const fc_placement *placement, uint64_t seed);
