/* The queue of future events, ordered by time and then by a number that the caller gives.
 *
 * Ranks in step make many events at one time, so the heap holds instants, each with a list:
 * scheduling at a recent time is one look-up in a small cache. */
#pragma once

#include <stdbool.h>

#include "base/heap.h"
#include "base/pool.h"
#include "base/ticks.h"

/* Lives inside what it is about. While it is not queued, `next` is free for other lists. */
typedef struct fc_event {
    struct fc_event *next;
    uint64_t order : 56;
    uint64_t stage : 8; /* what is to happen */
} fc_event;

typedef struct {
    fc_event *first, *last;
    fc_ticks time;
    bool ordered;
} fc_instant;

enum { FC_RECENT_INSTANT_BITS = 8 };

typedef struct {
    fc_instant current;
    fc_heap heap;
    fc_pool instants;
    fc_instant *recent[1 << FC_RECENT_INSTANT_BITS];
} fc_events;

void fc_events_init(fc_events *events);
void fc_events_clear(fc_events *events);

/* `time` must not be before the current instant. */
void fc_events_add(fc_events *events, fc_event *event, fc_ticks time);

/* The time of the first event, or FC_NEVER. */
fc_ticks fc_events_next_time(const fc_events *events);

/* Makes `time` the current instant, with any earlier events that are left. */
void fc_events_move_to(fc_events *events, fc_ticks time);

/* The next event of the current instant, or NULL. */
static inline fc_event *fc_events_take(fc_events *events)
{
    fc_event *event = events->current.first;
    if (event) {
        events->current.first = event->next;
        __builtin_prefetch(event->next);
    }
    return event;
}

/* Puts an event in its place in a list that is in order. */
void fc_instant_insert(fc_instant *list, fc_event *event);

/* These are for many events in any order: append them all, and then sort. */
void fc_instant_append(fc_instant *list, fc_event *event);
void fc_instant_sort(fc_instant *list);
