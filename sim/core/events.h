/* The queue of future events, ordered by time and then by a number that the caller gives.
 *
 * An instant is all that happens at one time. Ranks that run in step make many events an instant,
 * so the heap holds one list for each instant. A small cache finds the list of a recently used
 * time. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "base/heap.h"
#include "base/pool.h"
#include "base/prefetch.h"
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

/* The time of the first event, or FC_NEVER. */
static inline fc_ticks fc_events_next_time(const fc_events *events)
{
    if (events->current.first)
        return events->current.time;
    return events->heap.count ? events->heap.entries[0].key : FC_NEVER;
}

/* Makes `time` the current instant. Any earlier events that are still queued become part of it. */
void fc_events_move_to(fc_events *events, fc_ticks time);

/* An event of the next instant, or NULL. It is only good for prefetching. */
static inline fc_event *fc_events_peek_later(const fc_events *events)
{
    return events->heap.count ? ((fc_event_list *)events->heap.entries[0].item)->first : NULL;
}

/* Removes and returns the next event of the current instant, or NULL. */
static inline fc_event *fc_events_take(fc_events *events)
{
    fc_event *event = events->current.first;
    if (event) {
        events->current.first = event->next;
        fc_prefetch(event->next);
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

/* For fc_events_add: starts a list for a later instant, and caches it in `recent`. */
void fc_events_add_to_new_list(fc_events *events, fc_event *event, fc_ticks time,
                               fc_event_list **recent);

/* `time` must not be before the current instant. */
static inline void fc_events_add(fc_events *events, fc_event *event, fc_ticks time)
{
    if (time == events->current.time) {
        fc_event_list_insert(&events->current, event);
        return;
    }
    uint64_t bits;
    memcpy(&bits, &time, sizeof bits);
    fc_event_list **recent = &events->recent[(bits ^ bits >> 29) * UINT64_C(0x9e3779b97f4a7c15) >>
                                             (64 - FC_RECENT_INSTANT_BITS)];
    /* The cache may point at a released list. That keeps its time, which is past. */
    if (*recent && (*recent)->time == time && time > events->current.time)
        fc_event_list_append(*recent, event);
    else
        fc_events_add_to_new_list(events, event, time, recent);
}
