/* Rows are an array of JSON objects, such as the results of a study. These are queries and edits on
 * them, and the columns by which a table shows them. */
#pragma once

#include <stdbool.h>

#include "base/json.h"

typedef enum {
    FC_SHOW_TEXT,
    FC_SHOW_COUNT,
    FC_SHOW_SIZE,
    FC_SHOW_TIME,
    FC_SHOW_BANDWIDTH, /* in bytes a second */
    FC_SHOW_LINK_RATE, /* in bits a second */
    FC_SHOW_SHARE,     /* as a percentage */
    FC_SHOW_ERROR,     /* as a percentage with its sign */
    FC_SHOW_FACTOR,    /* "1.50x" */
    FC_SHOW_RATE,      /* a count, with decimals when it is small */
    FC_SHOW_DURATION,  /* a time, in minutes, hours or days when it is long */
    FC_SHOW_MONEY,
    FC_SHOW_MEMORY, /* in GiB */
    FC_SHOW_RANGE,  /* of times, from the row's "range_low_s" to its "range_high_s" */
} fc_show;

/* A table leaves out a column whose key no row has. */
typedef struct {
    const char *key, *heading;
    fc_show show;
} fc_column;

#define FC_RANGE_COLUMN                                                                            \
    {                                                                                              \
        "range_low_s", "80% range", FC_SHOW_RANGE                                                  \
    }

bool fc_rows_differ(const json_t *rows, const char *key);
double fc_rows_largest(const json_t *rows, const char *key); /* 0 when no row has the key */
bool fc_rows_any_have(const json_t *rows, const char *key);
bool fc_rows_any_true(const json_t *rows, const char *key);

/* A new array of those rows that have this text under `key`. */
json_t *fc_rows_where(const json_t *rows, const char *key, const char *text);

/* A new array of the same rows, in which ties keep their order. `compare` gets two `json_t **`. */
json_t *fc_rows_sorted(const json_t *rows, GCompareFunc compare);

/* Takes the space-separated `keys` out of every row. */
void fc_rows_drop(const json_t *rows, const char *keys);
