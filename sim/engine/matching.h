/* Matches messages with receives by MPI's rules: by source, context and tag, with wildcards, and
 * in the order in which each side posted them. */
#pragma once

#include "sim/core/request.h"

/* The traffic from one endpoint to another on one channel. MPI's communicators all share that,
 * while a library with a profile of its own, such as NCCL, has a pair for each context.
 *
 * A pair exists only while something holds it: each waiting receive does, and each send from
 * fc_matcher_hold until fc_matcher_drop. */
typedef struct fc_pair {
    struct fc_pair *next; /* in its mailbox's chain */
    uint32_t key;         /* the sender and the channel */
    uint32_t holders;
    fc_request *last_receive, *last_message; /* circular lists of those that wait for a match */
    uint16_t context;                        /* 0 for MPI */
    /* The rest is for the scheduler, and zero at first. */
    bool stalled;   /* nics.c: the first message on the connection waits for a slot */
    int full_slots; /* nics.c: of the receiver's buffer */
    union {
        fc_ticks last_arrival; /* loggopsim.c: of the latest message */
        struct {
            fc_request *last_in_transit;    /* messaging.c: sends that the matcher has not seen */
            fc_request *last_on_connection; /* nics.c: sends that have not left */
        };
    };
} fc_pair;

/* A hash table of the pairs that end at one rank. Most ranks hear from few others at a time, and
 * keep them in one chain with no table. */
struct fc_mailbox {
    union {
        fc_pair *chain;
        fc_pair **buckets;
    };
    uint32_t count, mask; /* `mask` is the number of buckets less one, or 0 for a chain */
};

static inline uint32_t fc_pair_key(int from, const fc_op *op)
{
    enum { CHANNEL_BITS = 8 };
    return (uint32_t)from << CHANNEL_BITS | op->channel;
}

static inline fc_pair **fc_mailbox_bucket(struct fc_mailbox *box, uint32_t key)
{
    return box->mask ? &box->buckets[(key * UINT64_C(0x9e3779b97f4a7c15) >> 36) & box->mask]
                     : &box->chain;
}

typedef struct {
    int ranks;
    struct fc_mailbox *mailboxes;
    struct fc_wildcards *wildcards; /* NULL when no receive takes any source */
    fc_pool pairs;
    GHashTable *backlogs; /* keyed by the address of a pair's list; NULL until a list grows long */
} fc_matcher;

void fc_matcher_init(fc_matcher *matcher, int ranks, bool any_source);
void fc_matcher_clear(fc_matcher *matcher);

/* Finds or creates the pair of a send. Each call needs its fc_matcher_drop. */
fc_pair *fc_matcher_hold(fc_matcher *matcher, const fc_op *send);
void fc_matcher_drop(fc_matcher *matcher, int to, fc_pair *pair);

/* Starts to load the bucket, or the first pair, in which an operation's pair will be sought. */
FC_PREFETCHING void fc_matcher_prefetch(const fc_matcher *matcher, const fc_op *op)
{
    bool sends = op->kind == FC_OP_SEND;
    struct fc_mailbox *box = &matcher->mailboxes[sends ? op->peer : op->rank];
    fc_pair **bucket = fc_mailbox_bucket(box, fc_pair_key(sends ? op->rank : op->peer, op));
    fc_prefetch(box->mask ? (void *)bucket : *bucket);
}

/* Returns the earliest message that the receive matches, or keeps the receive and returns NULL.
 * The receive's event order must say when it was posted. */
fc_request *fc_matcher_post(fc_matcher *matcher, fc_request *receive);

/* Returns the earliest receive that the message matches, or keeps the message and returns NULL.
 * The message must hold its pair. */
fc_request *fc_matcher_deliver(fc_matcher *matcher, fc_request *message);

/* The receives and messages that nothing has matched, in the order of the receivers' ranks. */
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
