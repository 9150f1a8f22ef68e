/* Allocates many records of one size and frees them together. A simulation makes and drops
 * several for each message, which a general allocator would make its largest cost. */
#pragma once

#include <glib.h>

#include "base/prefetch.h"

typedef struct {
    size_t record_bytes; /* a multiple of 8 */
    void *released;
    char *unused, *end;
    GPtrArray *slabs;
} fc_pool;

void fc_pool_grow(fc_pool *pool);
void fc_pool_clear(fc_pool *pool);

/* The record is not cleared. */
static inline void *fc_pool_take(fc_pool *pool)
{
    void *record = pool->released;
    if (record) {
        pool->released = *(void **)record;
        fc_prefetch_record(pool->released, MIN(pool->record_bytes, 2 * FC_CACHE_LINE_BYTES));
        return record;
    }
    if (pool->unused == pool->end)
        fc_pool_grow(pool);
    record = pool->unused;
    pool->unused += pool->record_bytes;
    return record;
}

static inline void fc_pool_release(fc_pool *pool, void *record)
{
    *(void **)record = pool->released;
    pool->released = record;
}
