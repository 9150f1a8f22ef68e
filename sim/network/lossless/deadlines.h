/* A binary min-heap of flows by the times at which they end. Each flow knows its place in it, since
 * a solve moves the ends of all the flows that it opens. */
#pragma once

#include "base/heap.h"
#include "sim/network/lossless/traffic.h"

static inline void fc_deadlines_put(fc_heap *heap, size_t place, fc_heap_entry entry)
{
    heap->entries[place] = entry;
    ((fc_lossless_flow *)entry.item)->place = place;
}

static inline void fc_deadlines_move(fc_heap *heap, fc_lossless_flow *flow, fc_ticks end)
{
    const fc_heap_entry *entries = heap->entries;
    size_t at = flow->place;
    for (; at > 0 && entries[(at - 1) / 2].key > end; at = (at - 1) / 2)
        fc_deadlines_put(heap, at, entries[(at - 1) / 2]);
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && entries[child + 1].key < entries[child].key;
        if (entries[child].key >= end)
            break;
        fc_deadlines_put(heap, at, entries[child]);
    }
    fc_deadlines_put(heap, at, (fc_heap_entry){end, flow});
}

static inline void fc_deadlines_add(fc_heap *heap, fc_lossless_flow *flow, fc_ticks end)
{
    flow->place = heap->count;
    fc_heap_push(heap, FC_NEVER, flow);
    fc_deadlines_move(heap, flow, end);
}

static inline fc_lossless_flow *fc_deadlines_take(fc_heap *heap)
{
    fc_lossless_flow *first = heap->entries[0].item;
    fc_heap_entry last = heap->entries[--heap->count];
    if (heap->count) {
        ((fc_lossless_flow *)last.item)->place = 0;
        fc_deadlines_move(heap, last.item, last.key);
    }
    return first;
}
