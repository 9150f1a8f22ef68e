/* Indexes unmatched requests by tag. Each request is in two queues: one for its own tag, and one
 * for all the tags of its context and channel, which serves a receive of any tag. */
#include "sim/engine/backlog.h"

enum { OWN_TAG, ALL_TAGS, QUEUES };

typedef struct {
    GList links[QUEUES];
    fc_request *request;
    uint64_t order;
} entry;

struct fc_backlog {
    GHashTable *queues, *entries; /* by key_of, and by request */
    uint64_t added;
};

static void *key_of(const fc_op *op, int queue, uint32_t tag)
{
    uint64_t key = (uint64_t)queue << 56 | (uint64_t)op->context << 40 |
                   (uint64_t)op->channel << 32 | (queue == OWN_TAG ? tag : 0);
    /* GLib hashes only the low half of a pointer. */
    return GSIZE_TO_POINTER(key ^ key >> 32);
}

void fc_backlog_add(fc_backlog **backlog, fc_request *request)
{
    fc_backlog *self = *backlog;
    if (!self) {
        self = *backlog = g_new0(fc_backlog, 1);
        self->queues = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        self->entries = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    }
    entry *added = g_new(entry, 1);
    *added = (entry){{{.data = added}, {.data = added}}, request, self->added++};
    g_hash_table_insert(self->entries, request, added);
    for (int i = 0; i < QUEUES; i++) {
        void *key = key_of(&request->op, i, request->op.tag);
        GQueue *queue = g_hash_table_lookup(self->queues, key);
        if (!queue)
            g_hash_table_insert(self->queues, key, queue = g_new0(GQueue, 1));
        g_queue_push_tail_link(queue, &added->links[i]);
    }
}

static const entry *first_of(const fc_backlog *self, void *key)
{
    GQueue *queue = g_hash_table_lookup(self->queues, key);
    return queue ? g_queue_peek_head(queue) : NULL;
}

fc_request *fc_backlog_find(const fc_backlog *self, const fc_op *op)
{
    if (!self)
        return NULL;
    const entry *same =
                    first_of(self, key_of(op, op->tag == FC_ANY_TAG ? ALL_TAGS : OWN_TAG, op->tag)),
                *any = first_of(self, key_of(op, OWN_TAG, FC_ANY_TAG)),
                *first = !same || (any && any->order < same->order) ? any : same;
    return first ? first->request : NULL;
}

void fc_backlog_remove(fc_backlog *self, const fc_request *request)
{
    entry *own = g_hash_table_lookup(self->entries, request);
    for (int i = 0; i < QUEUES; i++) {
        void *key = key_of(&request->op, i, request->op.tag);
        GQueue *queue = g_hash_table_lookup(self->queues, key);
        g_queue_unlink(queue, &own->links[i]);
        if (g_queue_is_empty(queue))
            g_hash_table_remove(self->queues, key);
    }
    g_hash_table_remove(self->entries, request);
}

static int compare_orders(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    return (a->order > b->order) - (a->order < b->order);
}

void fc_backlog_list(const fc_backlog *self, GPtrArray *all)
{
    g_autoptr(GList) entries =
        self ? g_list_sort(g_hash_table_get_values(self->entries), compare_orders) : NULL;
    for (const GList *link = entries; link; link = link->next)
        g_ptr_array_add(all, ((entry *)link->data)->request);
}

void fc_backlog_free(fc_backlog *self)
{
    if (!self)
        return;
    g_hash_table_unref(self->queues);
    g_hash_table_unref(self->entries);
    g_free(self);
}
