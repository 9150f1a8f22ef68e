/* Puts a rank's graph together. */
#include "models/workload/replay/gpu/trace/graph.h"

static void free_group(void *memory)
{
    fc_traced_group *group = memory;
    g_free(group->name);
    g_free(group->description);
    g_array_unref(group->members);
    g_array_unref(group->calls);
    g_free(group);
}

fc_rank_graph *fc_rank_graph_new(const char *path, int rank)
{
    fc_rank_graph *self = g_new(fc_rank_graph, 1);
    *self = (fc_rank_graph){.at = {g_intern_string(path), 0, 0},
                            .rank = rank,
                            .nodes = g_array_new(FALSE, FALSE, sizeof(fc_graph_node)),
                            .edges = g_array_new(FALSE, FALSE, sizeof(fc_graph_edge)),
                            .calls = g_array_new(FALSE, FALSE, sizeof(fc_traced_call)),
                            .messages = g_array_new(FALSE, FALSE, sizeof(fc_traced_message)),
                            .groups = g_ptr_array_new_with_free_func(free_group)};
    fc_graph_add_join(self);
    return self;
}

void fc_rank_graph_free(void *memory)
{
    fc_rank_graph *self = memory;
    g_array_unref(self->nodes);
    g_array_unref(self->edges);
    g_array_unref(self->calls);
    g_array_unref(self->messages);
    g_ptr_array_unref(self->groups);
    g_free(self);
}

static uint32_t add_node(fc_rank_graph *self, fc_graph_node node)
{
    return g_array_append_val(self->nodes, node)->len - 1;
}

uint32_t fc_graph_add_join(fc_rank_graph *self)
{
    return add_node(self, (fc_graph_node){.kind = FC_NODE_JOIN});
}

uint32_t fc_graph_add_work(fc_rank_graph *self, double seconds, double compute_s, int queue)
{
    if (queue < FC_MOST_QUEUES)
        self->queues = MAX(self->queues, queue + 1);
    return add_node(self, (fc_graph_node){.kind = seconds > 0 ? FC_NODE_WORK : FC_NODE_JOIN,
                                          .seconds = seconds,
                                          .compute_s = compute_s,
                                          .queue = (uint8_t)MIN(queue, FC_NO_QUEUE)});
}

uint32_t fc_graph_add_call(fc_rank_graph *self, fc_traced_call call)
{
    const fc_traced_group *group = fc_graph_group_at(self, call.group);
    uint32_t index = self->calls->len;
    call.node = add_node(self, (fc_graph_node){.kind = FC_NODE_CALL, .item = index});
    call.serial = group->calls->len;
    if (call.serial > 0)
        fc_graph_add_edge(self, fc_group_call_at(self, group, call.serial - 1)->node, call.node, 0);
    g_array_append_val(group->calls, index);
    g_array_append_val(self->calls, call);
    return call.node;
}

uint32_t fc_graph_add_message(fc_rank_graph *self, fc_traced_message message)
{
    message.node =
        add_node(self, (fc_graph_node){.kind = FC_NODE_MESSAGE, .item = self->messages->len});
    g_array_append_val(self->messages, message);
    return message.node;
}

void fc_graph_add_edge(fc_rank_graph *self, uint32_t from, uint32_t to, double delay_s)
{
    g_assert(from < to);
    fc_graph_edge edge = {from, to, MAX(delay_s, 0)};
    g_array_append_val(self->edges, edge);
    fc_graph_node_at(self, to)->inputs++;
}

int fc_graph_add_group(fc_rank_graph *self, const char *name, const char *description,
                       GArray *members)
{
    fc_traced_group group = {g_strdup(name), g_strdup(description), members,
                             g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    g_ptr_array_add(self->groups, g_memdup2(&group, sizeof group));
    return (int)self->groups->len - 1;
}

int fc_graph_find_group(const fc_rank_graph *self, const char *name)
{
    for (int i = 0; i < (int)self->groups->len; i++)
        if (g_str_equal(fc_graph_group_at(self, i)->name, name))
            return i;
    return -1;
}

static int compare_edges(const void *left, const void *right)
{
    const fc_graph_edge *a = left, *b = right;
    if (a->from != b->from)
        return a->from < b->from ? -1 : 1;
    return (a->delay_s > b->delay_s) - (a->delay_s < b->delay_s);
}

void fc_graph_seal(fc_rank_graph *self)
{
    for (uint32_t node = FC_FIRST_NODE + 1; node < self->nodes->len; node++)
        if (fc_graph_node_at(self, node)->inputs == 0)
            fc_graph_add_edge(self, FC_FIRST_NODE, node, 0);
    g_array_sort(self->edges, compare_edges);
    for (uint32_t node = 0, edge = 0; node < self->nodes->len; node++) {
        fc_graph_node_at(self, node)->first_edge = edge;
        while (fc_graph_edge_leaves(self, edge, node))
            edge++;
    }
}

GArray *fc_ranks_in_steps(int first, int stride, int count)
{
    GArray *ranks = g_array_sized_new(FALSE, FALSE, sizeof(int), count);
    for (int i = 0; i < count; i++)
        g_array_append_vals(ranks, &(int){(int)MIN(first + (int64_t)i * stride, INT_MAX)}, 1);
    return ranks;
}

static int compare_ranks(const void *left, const void *right)
{
    int a = *(const int *)left, b = *(const int *)right;
    return (a > b) - (a < b);
}

bool fc_ranks_sort(GArray *ranks, int world)
{
    g_array_sort(ranks, compare_ranks);
    for (guint i = 1; i < ranks->len; i++)
        if (fc_rank_at(ranks, i) == fc_rank_at(ranks, i - 1))
            return false;
    return ranks->len > 0 && fc_rank_at(ranks, 0) >= 0 && fc_rank_at(ranks, ranks->len - 1) < world;
}

char *fc_ranks_text(const GArray *ranks)
{
    enum { MOST_SHOWN = 4 };
    int first = fc_rank_at(ranks, 0), last = fc_rank_at(ranks, ranks->len - 1);
    if (ranks->len > 2 && last - first + 1 == (int)ranks->len)
        return g_strdup_printf("%d to %d", first, last);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(ranks->len, MOST_SHOWN); i++)
        g_string_append_printf(text, "%s%d", i ? ", " : "", fc_rank_at(ranks, i));
    if (ranks->len > MOST_SHOWN)
        g_string_append_printf(text, ", ..., %d", last);
    return g_string_free(text, FALSE);
}
