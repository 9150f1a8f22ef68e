/* An inventory: the switches, adapters and cables that another tool's file lists. The reader of
 * each format fills one, and inventory.c turns it into a platform. */
#pragma once

#include "base/diagnostics.h"

/* A link is a preset's name or a rate, or NULL for the default. */
typedef struct {
    const char *node;
    const char *label; /* orders the NICs of a node */
    int at_switch;
    const char *link;
} fc_listed_nic;

typedef struct {
    int ends[2];
    int count;
    const char *link;
} fc_listed_cable;

typedef struct {
    const char *link;        /* NULL to take it from the file */
    double oversubscription; /* 0 when not given */
} fc_import_options;

typedef struct {
    fc_diagnostics *diagnostics;
    fc_position at;
    fc_import_options options;
    GStringChunk *strings;
    GPtrArray *switches; /* names */
    GArray *nics, *cables;
    int adapters; /* as the file counts them; 0 when it does not */
} fc_inventory;

/* How many links of this name, which may be NULL, share a port of a switch. */
int fc_inventory_split_of(const fc_inventory *inventory, const char *link);

/* Sorts the inventory and returns it as a platform. */
fc_value *fc_inventory_platform(const fc_inventory *inventory, const char *format_name);
