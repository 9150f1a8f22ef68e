/* The queue of future events. */
#include "sim/core/events.h"

void fc_events_init(fc_events *events)
{
    *events = (fc_events){.instants.record_bytes = sizeof(fc_event_list)};
}

void fc_events_clear(fc_events *events)
{
    fc_heap_clear(&events->heap);
    fc_pool_clear(&events->instants);
}

void fc_event_list_insert(fc_event_list *list, fc_event *event)
{
    if (!list->first || list->last->order < event->order) {
        fc_event_list_append(list, event);
        return;
    }
    fc_event **link = &list->first;
    while ((*link)->order < event->order)
        link = &(*link)->next;
    event->next = *link;
    *link = event;
}

void fc_events_add_to_new_list(fc_events *events, fc_event *event, fc_ticks time,
                               fc_event_list **recent)
{
    g_assert(time > events->current.time);
    *recent = fc_pool_take(&events->instants);
    **recent = (fc_event_list){.time = time};
    fc_heap_push(&events->heap, time, *recent);
    fc_event_list_append(*recent, event);
}

static fc_event *merge(fc_event *a, fc_event *b)
{
    fc_event *merged = NULL, **link = &merged;
    for (; a && b; link = &(*link)->next) {
        fc_event **lower = a->order < b->order ? &a : &b;
        *link = *lower;
        *lower = (*lower)->next;
    }
    *link = a ? a : b;
    return merged;
}

/* A merge sort of the runs that are already in order, of which there are usually few. */
void fc_event_list_sort(fc_event_list *list)
{
    if (list->ordered)
        return;

    fc_event *levels[64];
    int height = 0;
    for (fc_event *rest = list->first; rest;) {
        fc_event *run = rest, *end = rest;
        while (end->next && end->next->order > end->order)
            end = end->next;
        rest = g_steal_pointer(&end->next);
        if (end->order > list->last->order)
            list->last = end;
        int level = 0;
        for (; level < height && levels[level]; level++)
            run = merge(g_steal_pointer(&levels[level]), run);
        levels[level] = run;
        height = MAX(height, level + 1);
    }
    list->first = NULL;
    for (int level = 0; level < height; level++)
        list->first = merge(levels[level], list->first);
}

/* The next two instants are among the heap's first three entries, and the third among its first
 * seven. */
FC_PREFETCHING void prefetch_next_instants(const fc_heap *heap)
{
    enum { NEAR = 3, FAR = 7, MOST_CACHED = 256, USUAL_RECORD_BYTES = 120 };
    if (heap->count <= MOST_CACHED)
        return;
    for (int i = 0; i < NEAR; i++)
        fc_prefetch_record(((fc_event_list *)heap->entries[i].item)->first, USUAL_RECORD_BYTES);
    for (int i = NEAR; i < FAR; i++)
        __builtin_prefetch(heap->entries[i].item);
}

void fc_events_move_to(fc_events *events, fc_ticks time)
{
    fc_event_list *current = &events->current;
    current->time = time;
    current->ordered = true;
    while (events->heap.count && events->heap.entries[0].key <= time) {
        fc_event_list *due = fc_heap_pop(&events->heap).item;
        current->ordered &= due->ordered;
        fc_event_list_join(current, due->first, due->last);
        fc_pool_release(&events->instants, due);
    }
    fc_event_list_sort(current);
    prefetch_next_instants(&events->heap);
}
