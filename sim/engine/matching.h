/* Matches messages with receives by MPI's rules: by source, context and tag, with wildcards, and
 * in the order in which each side posted them. */
#pragma once

#include "models/runtime/program.h"
#include "sim/engine/events.h"

/* An operation that has been posted and is not done with. A link model may extend it. */
typedef struct fc_request {
    fc_event event;
    fc_op op;
    struct fc_request *next_in_pair;
    struct fc_pair *pair;
} fc_request;

/* What is under way from one rank to another on one channel. It lives while a request holds it. */
typedef struct fc_pair {
    struct fc_pair *next;
    uint32_t key;
    uint32_t holders;
    fc_request *last_receive, *last_message; /* of circular lists */
    union {
        fc_ticks last_arrival;
        struct {
            fc_request *last_in_transit, *last_on_connection;
            int full_slots;
            bool stalled; /* the first message on the connection waits for a slot */
        };
    }; /* for the link model, and zero at first */
} fc_pair;

/* A hash table of the pairs that end at one rank. Most ranks hear from few others at a time, and
 * keep them in one chain with no table. */
struct fc_mailbox {
    union {
        fc_pair *chain;
        fc_pair **buckets;
    };
    uint32_t count, mask;
};

typedef struct {
    int ranks;
    struct fc_mailbox *mailboxes;
    struct fc_wildcards *wildcards; /* NULL when no receive takes any source */
    fc_pool pairs;
    GHashTable *backlogs; /* by the address of a pair's list; NULL until one is long */
} fc_matcher;

void fc_matcher_init(fc_matcher *matcher, int ranks, bool any_source);
void fc_matcher_clear(fc_matcher *matcher);

fc_pair *fc_matcher_hold(fc_matcher *matcher, int from, int to, int channel);
void fc_matcher_drop(fc_matcher *matcher, int to, fc_pair *pair);

/* Returns the earliest message that the receive matches, or keeps it and returns NULL.
 * The receive's event order must say when it was posted. */
fc_request *fc_matcher_post(fc_matcher *matcher, fc_request *receive);

/* Returns the earliest receive that the message matches, or keeps it and returns NULL.
 * The message must hold its pair. */
fc_request *fc_matcher_deliver(fc_matcher *matcher, fc_request *message);

/* The receives and messages that are still kept, rank by rank of the receiver. */
GPtrArray *fc_matcher_leftovers(const fc_matcher *matcher);

/* Circular lists through `next_in_pair`, each known by its last request. */
static inline void fc_requests_append(fc_request **last, fc_request *request)
{
    request->next_in_pair = *last ? (*last)->next_in_pair : request;
    if (*last)
        (*last)->next_in_pair = request;
    *last = request;
}

static inline fc_request *fc_requests_remove_after(fc_request **last, fc_request *before)
{
    fc_request *removed = before->next_in_pair;
    before->next_in_pair = removed->next_in_pair;
    if (removed == *last)
        *last = removed == before ? NULL : before;
    return removed;
}
