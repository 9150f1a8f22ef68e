/* The queue of future events, ordered by time and then by a number that the caller gives.
 *
 * An instant is all that happens at one time. Ranks that run in step make many events an instant,
 * so the heap holds one list for each instant. A small cache finds the list of a recently used
 * time. */
#pragma once

#include <stdbool.h>

#include "base/heap.h"
#include "base/pool.h"
#include "base/ticks.h"

/* An event is the first member of the structure that it is about. While it is not queued, `next`
 * may link it into another list. */
typedef struct fc_event {
    struct fc_event *next;
    uint64_t order : 56; /* among the events of one instant, the lowest comes first */
    uint64_t stage : 8;  /* what is to happen, in the owner's own numbering */
} fc_event;

typedef struct {
    fc_event *first, *last;
    fc_ticks time; /* only for the list of an instant */
    bool ordered;  /* it is known to be sorted by `order` */
} fc_event_list;

enum { FC_RECENT_INSTANT_BITS = 8 };

typedef struct {
    fc_event_list current;
    fc_heap heap; /* of the lists of later instants, by time; a time may have several */
    fc_pool instants;
    fc_event_list *recent[1 << FC_RECENT_INSTANT_BITS];
} fc_events;

void fc_events_init(fc_events *events);
void fc_events_clear(fc_events *events);

/* `time` must not be before the current instant. */
void fc_events_add(fc_events *events, fc_event *event, fc_ticks time);

/* The time of the first event, or FC_NEVER. */
static inline fc_ticks fc_events_next_time(const fc_events *events)
{
    if (events->current.first)
        return events->current.time;
    return events->heap.count ? events->heap.entries[0].key : FC_NEVER;
}

/* Makes `time` the current instant. Any earlier events that are still queued become part of it. */
void fc_events_move_to(fc_events *events, fc_ticks time);

/* Removes and returns the next event of the current instant, or NULL. */
static inline fc_event *fc_events_take(fc_events *events)
{
    fc_event *event = events->current.first;
    if (event) {
        events->current.first = event->next;
        __builtin_prefetch(event->next);
    }
    return event;
}

/* Puts an event in its place in a sorted list. */
void fc_event_list_insert(fc_event_list *list, fc_event *event);

/* Appends a chain of events that is in order. */
static inline void fc_event_list_join(fc_event_list *list, fc_event *first, fc_event *last)
{
    if (list->first) {
        list->ordered &= list->last->order < first->order;
        list->last->next = first;
    } else {
        list->first = first;
    }
    list->last = last;
}

/* For many events in any order, append them all and then sort. */
static inline void fc_event_list_append(fc_event_list *list, fc_event *event)
{
    list->ordered |= !list->first;
    event->next = NULL;
    fc_event_list_join(list, event, event);
}

void fc_event_list_sort(fc_event_list *list);
