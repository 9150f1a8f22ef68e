/* A <cluster> of a SimGrid platform file. simgrid_xml.c reads it, and simgrid_wiring.c wires it as
 * SimGrid does (simgrid/simgrid, src/kernel/routing). */
#pragma once

#include "base/diagnostics.h"

typedef enum { FC_FLAT, FC_TORUS, FC_FAT_TREE, FC_DRAGONFLY } fc_cluster_shape;

typedef struct {
    fc_diagnostics *diagnostics;
    fc_position at;
    fc_cluster_shape shape;
    const char *parameters;          /* its topo_parameters */
    GPtrArray *hosts;                /* their names */
    double bandwidth_Bps, latency_s; /* of every link */
} fc_simgrid_cluster;

/* These write a figure as a person would, without the last digits of its binary form. */
static inline void fc_cluster_set_rate(fc_value **tree, const char *path, double rate_Bps)
{
    g_autofree char *text = g_strdup_printf("%.12gMB/s", rate_Bps / 1e6);
    fc_value_set_text(tree, path, text, FC_NOWHERE);
}

static inline void fc_cluster_set_time(fc_value **tree, const char *path, double seconds)
{
    g_autofree char *text = g_strdup_printf("%.12gus", seconds * 1e6);
    fc_value_set_text(tree, path, text, FC_NOWHERE);
}

/* Sets `network.topology` and what goes with it, for any shape but a flat one. */
void fc_simgrid_cluster_wire(const fc_simgrid_cluster *cluster, fc_value **platform);
