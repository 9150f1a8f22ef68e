/* Starts to load memory that will soon be needed. In a large run nearly every record that an event
 * touches has left the cache, and loads that are asked for together wait only once.
 *
 * A function that does nothing but prefetch must be FC_PREFETCHING, or GCC drops its calls as
 * having no effect. */
#pragma once

#include <stddef.h>

#define FC_PREFETCHING __attribute__((always_inline)) static inline

enum { FC_CACHE_LINE_BYTES = 64 };

/* Doing so for NULL would cost a walk of the page tables. */
FC_PREFETCHING void fc_prefetch(const void *pointer)
{
    if (pointer)
        __builtin_prefetch(pointer);
}

FC_PREFETCHING void fc_prefetch_record(const void *record, size_t bytes)
{
    if (!record)
        return;
    for (size_t offset = 0; offset < bytes; offset += FC_CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)record + offset);
    __builtin_prefetch((const char *)record + bytes - 1);
}
