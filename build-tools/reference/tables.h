/* Walks the key tables of platforms and scenarios. */
#pragma once

#include "base/keys.h"

/* The keys of a table, with those of its included tables, each name once. */
GPtrArray *fc_reference_keys(const fc_key_table *table);

/* The table of a key's mapping, or NULL. */
const fc_key_table *fc_reference_table_of(const fc_key *key);

typedef enum {
    FC_PLATFORM_TABLES,
    FC_SCENARIO_TABLES,
    FC_OTHER_TABLES, /* of files that have no schema */
} fc_reference_part;

/* The tables of all parts up to `last`: each once, and before those that are nested in it. */
GPtrArray *fc_reference_tables(fc_reference_part last);
