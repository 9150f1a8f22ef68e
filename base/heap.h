/* A binary min-heap of pointers, keyed by a double. */
#pragma once

#include <glib.h>

typedef struct {
    double key;
    void *item;
} fc_heap_entry;

typedef struct {
    fc_heap_entry *entries;
    size_t count, capacity;
} fc_heap;

/* A heap of zeros is empty too. This one already has some room. */
static inline fc_heap fc_heap_new(void)
{
    enum { ROOM = 64 };
    return (fc_heap){g_new0(fc_heap_entry, ROOM), 0, ROOM};
}

static inline void fc_heap_push(fc_heap *heap, double key, void *item)
{
    if (heap->count == heap->capacity) {
        heap->capacity = 2 * heap->capacity + 64;
        heap->entries = g_renew(fc_heap_entry, heap->entries, heap->capacity);
    }
    size_t at = heap->count++;
    for (; at > 0 && heap->entries[(at - 1) / 2].key > key; at = (at - 1) / 2)
        heap->entries[at] = heap->entries[(at - 1) / 2];
    heap->entries[at] = (fc_heap_entry){key, item};
}

static inline fc_heap_entry fc_heap_pop(fc_heap *heap)
{
    fc_heap_entry *entries = heap->entries, first = entries[0], moved = entries[--heap->count];
    size_t at = 0;
    /* The last entry nearly always belongs near the bottom, so the hole goes all the way down, with
     * no branch to mispredict, and then rises. */
    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        child += entries[child + 1].key < entries[child].key;
        entries[at] = entries[child];
    }
    for (; at > 0 && entries[(at - 1) / 2].key > moved.key; at = (at - 1) / 2)
        entries[at] = entries[(at - 1) / 2];
    entries[at] = moved;
    return first;
}

static inline void fc_heap_clear(fc_heap *heap)
{
    g_clear_pointer(&heap->entries, g_free);
}
