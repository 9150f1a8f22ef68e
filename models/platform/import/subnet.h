/* An InfiniBand subnet as its tools list it: devices, and the cables between their ports. The
 * reader of each tool fills one, and subnet.c names its parts and makes it an inventory. */
#pragma once

#include "models/platform/import/inventory.h"

typedef struct {
    const char *guid; /* or another address, where the tool gives none */
    const char *description;
    bool is_switch, has_record;
    int port;         /* of an adapter, where the tool lists each port as a device; otherwise 0 */
    int number;       /* of a switch */
    const char *node; /* of an adapter, once it is named */
} fc_subnet_device;

typedef struct {
    fc_subnet_device *ends[2];
    int ports[2];
    int lanes;
    const char *speed;    /* of a lane, such as "HDR" */
    const char *could_be; /* what the tool says that both ends support; may be NULL */
    const char *link;     /* as in an inventory */
    double rate_Bps;      /* 0 when unknown */
} fc_subnet_cable;

typedef struct {
    fc_inventory *inventory;
    fc_position at;      /* of the current line */
    GHashTable *devices; /* by GUID */
    GPtrArray *in_order;
    GHashTable *seen;  /* the ends of the cables so far */
    GHashTable *rates; /* of the links so far, by name */
    GArray *cables;
    fc_subnet_device *current; /* whose record is being read */
    fc_subnet_device heading;  /* the same, where a record starts without an address */
} fc_subnet;

/* A kind of line in a tool's output. */
typedef struct {
    const char *pattern; /* a regular expression; NULL ends a list */
    void (*read)(fc_subnet *subnet, const GMatchInfo *match);
} fc_subnet_line;

/* Fills the inventory from the text. A line is read as the first of the `kinds` that it matches. */
void fc_subnet_read(fc_inventory *inventory, char *text, const fc_subnet_line *kinds);

/* The `read` for a port's line that no earlier kind has matched. */
void fc_subnet_refuse_line(fc_subnet *subnet, const GMatchInfo *match);

/* A capture group, which lasts as long as the inventory. It is empty if it did not match. */
const char *fc_subnet_text(const fc_subnet *subnet, const GMatchInfo *match, int number);
int fc_subnet_number(const fc_subnet *subnet, const GMatchInfo *match, int number);

/* Finds a device, or adds it. A `type` that starts with S is that of a switch. */
fc_subnet_device *fc_subnet_device_of(fc_subnet *subnet, const char *type, const char *guid,
                                      const char *description);

/* Adds a cable, unless it was listed from its other end. Sets its link and rate. */
void fc_subnet_add_cable(fc_subnet *subnet, fc_subnet_cable added);

/* Warns of each cable that runs below the width or speed of its neighbours. */
void fc_subnet_warn_of_slow_cables(const fc_subnet *subnet);
