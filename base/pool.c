/* Allocates many records of one size and frees them together. */
#include "base/pool.h"

void fc_pool_grow(fc_pool *pool)
{
    enum { FIRST_RECORDS = 64, MOST_DOUBLINGS = 11 };
    if (!pool->slabs)
        pool->slabs = g_ptr_array_new_with_free_func(g_free);
    size_t bytes = (pool->record_bytes * FIRST_RECORDS) << MIN(pool->slabs->len, MOST_DOUBLINGS);
    pool->unused = g_malloc(bytes);
    pool->end = pool->unused + bytes;
    g_ptr_array_add(pool->slabs, pool->unused);
}

void fc_pool_clear(fc_pool *pool)
{
    g_clear_pointer(&pool->slabs, g_ptr_array_unref);
}
