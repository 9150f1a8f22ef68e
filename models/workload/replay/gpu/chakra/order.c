/* Sorts the nodes of a Chakra file by their dependencies, with Kahn's algorithm, or names a cycle.
 *
 * The order also decides in which order a rank makes its collectives, so it must not depend on any
 * time, which differs between ranks. A recorded trace keeps the order of its ids. A synthetic one,
 * whose ids mean nothing, takes first the nodes with the shortest chain of dependencies. */
#include <stdlib.h>

#include "base/heap.h"
#include "models/workload/replay/gpu/chakra/nodes.h"

static int compare_ids(const void *left, const void *right)
{
    uint64_t a = ((const fc_chakra_node *)left)->id, b = ((const fc_chakra_node *)right)->id;
    return (a > b) - (a < b);
}

/* Dependencies of control point to a node's caller, and count only in the oldest files, which have
 * no others. */
static void resolve(fc_chakra_file *self)
{
    bool uses_control = !self->is_recorded;
    g_array_sort(self->nodes, compare_ids);
    for (guint i = 0; i < self->nodes->len; i++)
        uses_control &= fc_chakra_node_at(self, i)->on_data == 0;
    for (guint i = 0; i < self->nodes->len && fc_is_ok(self->diagnostics); i++) {
        fc_chakra_node *node = fc_chakra_node_at(self, i);
        if (i > 0 && node[-1].id == node->id)
            fc_fail(self->diagnostics, self->at,
                    "the nodes '%s' and '%s' both have the id %" G_GUINT64_FORMAT, node[-1].name,
                    node->name, node->id);
        node->on_data = uses_control ? node->on_control : node->on_data;
        for (uint32_t j = 0; j < node->on_data; j++) {
            uint64_t *id = fc_chakra_dependency(self, node, j);
            const fc_chakra_node *found = bsearch(&(fc_chakra_node){.id = *id}, self->nodes->data,
                                                  self->nodes->len, sizeof *node, compare_ids);
            if (!found)
                fc_fail(self->diagnostics, self->at,
                        "node %" G_GUINT64_FORMAT " (%s) depends on node %" G_GUINT64_FORMAT
                        ", which is not in the file",
                        node->id, node->name, *id);
            *id = found ? found - fc_chakra_node_at(self, 0) : 0;
        }
    }
}

/* A node that could not be sorted always depends on another such. */
static uint64_t unsorted_dependency(const fc_chakra_file *self, const uint32_t *missing,
                                    uint64_t index)
{
    const uint64_t *dependency = fc_chakra_dependency(self, fc_chakra_node_at(self, index), 0);
    while (missing[*dependency] == 0)
        dependency++;
    return *dependency;
}

static void name_cycle(const fc_chakra_file *self, const uint32_t *missing)
{
    enum { MOST_NAMED = 8 };
    g_autofree bool *is_seen = g_new0(bool, self->nodes->len);
    uint64_t first = 0;
    while (missing[first] == 0)
        first++;
    for (; !is_seen[first]; first = unsorted_dependency(self, missing, first))
        is_seen[first] = true;
    g_autoptr(GString) text = g_string_new(NULL);
    uint64_t at = first;
    for (int named = 0; named == 0 || (at != first && named < MOST_NAMED); named++) {
        g_string_append_printf(text, "node %" G_GUINT64_FORMAT " (%s)%s waits for ",
                               fc_chakra_node_at(self, at)->id, fc_chakra_node_at(self, at)->name,
                               named ? ", which" : "");
        at = unsorted_dependency(self, missing, at);
    }
    fc_fail(self->diagnostics, self->at,
            "its dependencies form a cycle: %s%snode %" G_GUINT64_FORMAT, text->str,
            at == first ? "" : "others, and the last of those for ",
            fc_chakra_node_at(self, first)->id);
}

/* The nodes that depend on node i are those from dependants[first[i]] to before first[i + 1]. */
static uint32_t *list_dependants(const fc_chakra_file *self, uint32_t *first)
{
    guint count = self->nodes->len;
    uint32_t *dependants = g_new0(uint32_t, self->dependencies->len + 1);
    for (guint i = 0; i < count; i++)
        for (uint32_t j = 0; j < fc_chakra_node_at(self, i)->on_data; j++)
            first[*fc_chakra_dependency(self, fc_chakra_node_at(self, i), j)]++;
    for (guint i = 1; i <= count; i++)
        first[i] += first[i - 1];
    for (guint i = 0; i < count; i++)
        for (uint32_t j = 0; j < fc_chakra_node_at(self, i)->on_data; j++)
            dependants[--first[*fc_chakra_dependency(self, fc_chakra_node_at(self, i), j)]] = i;
    return dependants;
}

GArray *fc_chakra_order(fc_chakra_file *self)
{
    resolve(self);
    if (!fc_is_ok(self->diagnostics))
        return NULL;
    guint count = self->nodes->len;
    g_autofree uint32_t *first = g_new0(uint32_t, count + 1), *missing = g_new0(uint32_t, count);
    g_autofree uint32_t *dependants = list_dependants(self, first);
    g_autoptr(GArray) order = g_array_sized_new(FALSE, FALSE, sizeof(uint32_t), count);
    fc_heap ready = fc_heap_new();
    for (guint i = 0; i < count; i++)
        if ((missing[i] = fc_chakra_node_at(self, i)->on_data) == 0)
            fc_heap_push(&ready, i, GUINT_TO_POINTER(i));
    while (ready.count > 0) {
        fc_heap_entry next = fc_heap_pop(&ready);
        uint32_t index = GPOINTER_TO_UINT(next.item);
        /* A key is the length of the node's chain times the number of nodes, plus its index. */
        double chain = self->is_recorded ? 0 : next.key - index + count;
        g_array_append_val(order, index);
        for (uint32_t i = first[index]; i < first[index + 1]; i++)
            if (--missing[dependants[i]] == 0)
                fc_heap_push(&ready, chain + dependants[i], GUINT_TO_POINTER(dependants[i]));
    }
    fc_heap_clear(&ready);
    if (order->len < count)
        name_cycle(self, missing);
    return order->len < count ? NULL : g_steal_pointer(&order);
}
