/* Matches messages with receives by MPI's rules. */
#include "sim/engine/matching.h"

#include "sim/engine/backlog.h"

typedef struct fc_mailbox mailbox;

/* A rank's waiting receives from any source, and all its unmatched messages in order of arrival. */
typedef struct fc_wildcards {
    fc_backlog *receives, *messages;
} wildcards;

/* A pair keeps its requests in lists, and nearly always the first one matches. When a search passes
 * LONGEST_SEARCH requests, the whole list moves to a backlog, which is indexed. All that the list
 * gains afterwards is younger, so a search tries the backlog first. */
enum { LONGEST_CHAIN = 4, LONGEST_SEARCH = 32 };

void fc_matcher_init(fc_matcher *matcher, int ranks, bool any_source)
{
    *matcher = (fc_matcher){ranks,
                            g_new0(mailbox, ranks),
                            any_source ? g_new0(wildcards, ranks) : NULL,
                            {.record_bytes = sizeof(fc_pair)},
                            NULL};
}

void fc_matcher_clear(fc_matcher *matcher)
{
    for (int rank = 0; rank < matcher->ranks; rank++) {
        if (matcher->mailboxes[rank].mask)
            g_free(matcher->mailboxes[rank].buckets);
        if (matcher->wildcards) {
            fc_backlog_free(matcher->wildcards[rank].receives);
            fc_backlog_free(matcher->wildcards[rank].messages);
        }
    }
    g_clear_pointer(&matcher->backlogs, g_hash_table_unref);
    g_free(matcher->mailboxes);
    g_free(matcher->wildcards);
    fc_pool_clear(&matcher->pairs);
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
            pair->next = *fc_mailbox_bucket(box, pair->key);
            *fc_mailbox_bucket(box, pair->key) = pair;
        }
    if (old.mask)
        g_free(old.buckets);
}

/* This runs twice for each message, so it is worth inlining. */
__attribute__((always_inline)) static inline fc_pair *hold(fc_matcher *matcher, const fc_op *op,
                                                           int from, int to)
{
    mailbox *box = &matcher->mailboxes[to];
    uint32_t key = fc_pair_key(from, op);
    uint16_t context = op->profile ? op->context : 0;
    fc_pair *pair = *fc_mailbox_bucket(box, key);
    while (pair && (pair->key != key || pair->context != context))
        pair = pair->next;
    if (!pair) {
        if (++box->count > box->mask + LONGEST_CHAIN)
            grow(box);
        fc_pair **first = fc_mailbox_bucket(box, key);
        pair = fc_pool_take(&matcher->pairs);
        *pair = (fc_pair){.next = *first, .key = key, .context = context};
        *first = pair;
    }
    pair->holders++;
    return pair;
}

fc_pair *fc_matcher_hold(fc_matcher *matcher, const fc_op *send)
{
    return hold(matcher, send, send->rank, send->peer);
}

void fc_matcher_drop(fc_matcher *matcher, int to, fc_pair *pair)
{
    if (--pair->holders)
        return;
    g_assert(!pair->last_receive && !pair->last_message);
    mailbox *box = &matcher->mailboxes[to];
    fc_pair **link = fc_mailbox_bucket(box, pair->key);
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

static void collect(GPtrArray *all, fc_request *last)
{
    for (fc_request *request = last; request;) {
        request = request->next_in_pair;
        g_ptr_array_add(all, request);
        if (request == last)
            break;
    }
}

/* A new pair may have the address of a released one, and inherit its backlogs. Those are empty. */
static fc_backlog *backlog_of(const fc_matcher *matcher, fc_request *const *last)
{
    return matcher->backlogs ? g_hash_table_lookup(matcher->backlogs, last) : NULL;
}

static fc_backlog *move_to_backlog(fc_matcher *matcher, fc_request **last)
{
    if (!matcher->backlogs)
        matcher->backlogs =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)fc_backlog_free);
    fc_backlog *old = backlog_of(matcher, last), *backlog = old;
    while (*last)
        fc_backlog_add(&backlog, fc_requests_remove_after(last, *last));
    if (!old)
        g_hash_table_insert(matcher->backlogs, last, backlog);
    return backlog;
}

/* Where a match is: after `before` in a list or, when that is NULL, in its backlog. */
typedef struct {
    fc_request *request, *before;
} found;

static inline found find(fc_matcher *matcher, fc_request **last, const fc_op *op)
{
    fc_request *older = matcher->backlogs ? fc_backlog_find(backlog_of(matcher, last), op) : NULL;
    int searched = 0;
    for (fc_request *before = *last; before && !older; before = before->next_in_pair) {
        if (matches(&before->next_in_pair->op, op))
            return (found){before->next_in_pair, before};
        if (before->next_in_pair == *last)
            break;
        if (++searched == LONGEST_SEARCH)
            return (found){fc_backlog_find(move_to_backlog(matcher, last), op), NULL};
    }
    return (found){older, NULL};
}

static inline fc_request *take(const fc_matcher *matcher, fc_request **last, found match)
{
    if (match.before)
        fc_requests_remove_after(last, match.before);
    else
        fc_backlog_remove(backlog_of(matcher, last), match.request);
    return match.request;
}

static fc_request *post_wildcard(fc_matcher *matcher, fc_request *receive)
{
    g_assert(matcher->wildcards);
    wildcards *any = &matcher->wildcards[receive->op.rank];
    fc_request *message = fc_backlog_find(any->messages, &receive->op);
    if (!message) {
        fc_backlog_add(&any->receives, receive);
        return NULL;
    }
    fc_request **last = &message->pair->last_message;
    fc_backlog_remove(any->messages, message);
    return take(matcher, last, find(matcher, last, &receive->op));
}

fc_request *fc_matcher_post(fc_matcher *matcher, fc_request *receive)
{
    const fc_op *op = &receive->op;
    if (op->peer == FC_ANY_SOURCE)
        return post_wildcard(matcher, receive);
    fc_pair *pair = hold(matcher, op, op->peer, op->rank);
    found message = find(matcher, &pair->last_message, op);
    if (!message.request) {
        fc_requests_append(&pair->last_receive, receive);
        return NULL;
    }
    pair->holders--; /* the message still holds it */
    if (matcher->wildcards)
        fc_backlog_remove(matcher->wildcards[op->rank].messages, message.request);
    return take(matcher, &pair->last_message, message);
}

fc_request *fc_matcher_deliver(fc_matcher *matcher, fc_request *message)
{
    fc_pair *pair = message->pair;
    wildcards *any = matcher->wildcards ? &matcher->wildcards[message->op.peer] : NULL;
    found receive = find(matcher, &pair->last_receive, &message->op);
    fc_request *wildcard = any ? fc_backlog_find(any->receives, &message->op) : NULL;
    if (wildcard && (!receive.request || wildcard->event.order < receive.request->event.order)) {
        fc_backlog_remove(any->receives, wildcard);
        return wildcard;
    }
    if (receive.request) {
        pair->holders--; /* the message still holds it */
        return take(matcher, &pair->last_receive, receive);
    }
    fc_requests_append(&pair->last_message, message);
    if (any)
        fc_backlog_add(&any->messages, message);
    return NULL;
}

GPtrArray *fc_matcher_leftovers(const fc_matcher *matcher)
{
    GPtrArray *all = g_ptr_array_new();
    for (int rank = 0; rank < matcher->ranks; rank++) {
        const mailbox *box = &matcher->mailboxes[rank];
        for (uint32_t i = 0; box->count && i <= box->mask; i++)
            for (fc_pair *pair = chain_at(box, i); pair; pair = pair->next) {
                fc_backlog_list(backlog_of(matcher, &pair->last_receive), all);
                collect(all, pair->last_receive);
                fc_backlog_list(backlog_of(matcher, &pair->last_message), all);
                collect(all, pair->last_message);
            }
        if (matcher->wildcards)
            fc_backlog_list(matcher->wildcards[rank].receives, all);
    }
    return all;
}
