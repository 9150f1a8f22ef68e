/* Finds the hosts that logs name among a platform's nodes, and sets each log on them. */
#pragma once

#include "models/platform/platform.h"
#include "validate/readers/curve.h"

typedef struct {
    const fc_platform *platform;
    GHashTable *
        nodes; /* their numbers + 1, by short name; empty unless the platform has the logs' hosts */
} fc_host_map;

/* `platform` may be NULL, and then has no hosts. */
fc_host_map fc_host_map_new(const fc_platform *platform, const GPtrArray *curves);
void fc_host_map_clear(fc_host_map *map);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_host_map, fc_host_map_clear)

/* The platform's node of that name, or -1. */
int fc_host_map_find(const fc_host_map *self, const char *host);

/* Sets the `placement` of each benchmark's curve that should not run on the platform's first nodes.
 */
void fc_host_map_place(fc_diagnostics *diagnostics, const fc_host_map *map,
                       const GPtrArray *curves);

/* A host's name in lower case and without its domain. The caller frees it. */
char *fc_host_short_name(const char *host);
