/* Matches messages with receives by MPI's rules. */
#include "sim/matching.h"

typedef struct fc_mailbox mailbox;

/* What a receive from any source needs: all of a rank's messages in order of arrival. */
typedef struct fc_wildcards {
    fc_request *last_receive;
    GQueue messages;
} wildcards;

enum { CHANNEL_BITS = 8, LONGEST_CHAIN = 4 };

void fc_matcher_init(fc_matcher *matcher, int ranks, bool any_source)
{
    *matcher = (fc_matcher){ranks,
                            g_new0(mailbox, ranks),
                            any_source ? g_new0(wildcards, ranks) : NULL,
                            {.record_bytes = sizeof(fc_pair)}};
}

void fc_matcher_clear(fc_matcher *matcher)
{
    for (int rank = 0; rank < matcher->ranks; rank++) {
        if (matcher->mailboxes[rank].mask)
            g_free(matcher->mailboxes[rank].buckets);
        if (matcher->wildcards)
            g_queue_clear(&matcher->wildcards[rank].messages);
    }
    g_free(matcher->mailboxes);
    g_free(matcher->wildcards);
    fc_pool_clear(&matcher->pairs);
}

static fc_pair **bucket(mailbox *box, uint32_t key)
{
    return box->mask ? &box->buckets[(key * UINT64_C(0x9e3779b97f4a7c15) >> 36) & box->mask]
                     : &box->chain;
}

static fc_pair *chain_at(const mailbox *box, uint32_t index)
{
    return box->mask ? box->buckets[index] : box->chain;
}

static void grow(mailbox *box)
{
    mailbox old = *box;
    box->mask = MAX(4 * old.mask + 3, 15);
    box->buckets = g_new0(fc_pair *, box->mask + 1);
    for (uint32_t i = 0; i <= old.mask; i++)
        for (fc_pair *pair = chain_at(&old, i), *next; pair; pair = next) {
            next = pair->next;
            pair->next = *bucket(box, pair->key);
            *bucket(box, pair->key) = pair;
        }
    if (old.mask)
        g_free(old.buckets);
}

fc_pair *fc_matcher_hold(fc_matcher *matcher, int from, int to, int channel)
{
    mailbox *box = &matcher->mailboxes[to];
    uint32_t key = (uint32_t)from << CHANNEL_BITS | (uint32_t)channel;
    fc_pair *pair = *bucket(box, key);
    while (pair && pair->key != key)
        pair = pair->next;
    if (!pair) {
        if (++box->count > box->mask + LONGEST_CHAIN)
            grow(box);
        pair = fc_pool_take(&matcher->pairs);
        *pair = (fc_pair){.next = *bucket(box, key), .key = key};
        *bucket(box, key) = pair;
    }
    pair->holders++;
    return pair;
}

void fc_matcher_drop(fc_matcher *matcher, int to, fc_pair *pair)
{
    if (--pair->holders)
        return;
    mailbox *box = &matcher->mailboxes[to];
    fc_pair **link = bucket(box, pair->key);
    while (*link != pair)
        link = &(*link)->next;
    *link = pair->next;
    box->count--;
    fc_pool_release(&matcher->pairs, pair);
}

static bool matches(const fc_op *a, const fc_op *b)
{
    return a->context == b->context && a->channel == b->channel &&
           (a->tag == b->tag || a->tag == FC_ANY_TAG || b->tag == FC_ANY_TAG);
}

/* The request before the first one of the list that matches `op`, or NULL. */
static fc_request *before_match(fc_request *last, const fc_op *op)
{
    for (fc_request *before = last; before; before = before->next_in_pair) {
        if (matches(&before->next_in_pair->op, op))
            return before;
        if (before->next_in_pair == last)
            break;
    }
    return NULL;
}

static fc_request *post_wildcard(wildcards *any, fc_request *receive)
{
    for (GList *link = any->messages.head; link; link = link->next) {
        fc_request *message = link->data;
        if (matches(&message->op, &receive->op)) {
            fc_request **last = &message->pair->last_message;
            g_queue_delete_link(&any->messages, link);
            return fc_requests_remove_after(last, before_match(*last, &receive->op));
        }
    }
    fc_requests_append(&any->last_receive, receive);
    return NULL;
}

fc_request *fc_matcher_post(fc_matcher *matcher, fc_request *receive)
{
    const fc_op *op = &receive->op;
    if (op->peer == FC_ANY_SOURCE)
        return post_wildcard(&matcher->wildcards[op->rank], receive);
    fc_pair *pair = fc_matcher_hold(matcher, op->peer, op->rank, op->channel);
    fc_request *before = before_match(pair->last_message, op);
    if (!before) {
        fc_requests_append(&pair->last_receive, receive);
        return NULL;
    }
    pair->holders--; /* the message still holds it */
    fc_request *message = fc_requests_remove_after(&pair->last_message, before);
    if (matcher->wildcards)
        g_queue_remove(&matcher->wildcards[op->rank].messages, message);
    return message;
}

fc_request *fc_matcher_deliver(fc_matcher *matcher, fc_request *message)
{
    fc_pair *pair = message->pair;
    wildcards *any = matcher->wildcards ? &matcher->wildcards[message->op.peer] : NULL;
    fc_request *before = before_match(pair->last_receive, &message->op);
    fc_request *before_any = any ? before_match(any->last_receive, &message->op) : NULL;
    if (before_any &&
        (!before || before_any->next_in_pair->event.order < before->next_in_pair->event.order))
        return fc_requests_remove_after(&any->last_receive, before_any);
    if (before) {
        pair->holders--; /* the message still holds it */
        return fc_requests_remove_after(&pair->last_receive, before);
    }
    fc_requests_append(&pair->last_message, message);
    if (any)
        g_queue_push_tail(&any->messages, message);
    return NULL;
}

static void collect(GPtrArray *all, fc_request *last)
{
    for (fc_request *request = last; request;) {
        request = request->next_in_pair;
        g_ptr_array_add(all, request);
        if (request == last)
            break;
    }
}

GPtrArray *fc_matcher_leftovers(const fc_matcher *matcher)
{
    GPtrArray *all = g_ptr_array_new();
    for (int rank = 0; rank < matcher->ranks; rank++) {
        const mailbox *box = &matcher->mailboxes[rank];
        for (uint32_t i = 0; box->count && i <= box->mask; i++)
            for (fc_pair *pair = chain_at(box, i); pair; pair = pair->next) {
                collect(all, pair->last_receive);
                collect(all, pair->last_message);
            }
        if (matcher->wildcards)
            collect(all, matcher->wildcards[rank].last_receive);
    }
    return all;
}
