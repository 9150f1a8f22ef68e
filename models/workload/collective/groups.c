/* Reads the groups of ranks that make a call. */
#include "models/workload/collective/groups.h"

#include <string.h>

#include "base/text.h"

/* Their limits depend on the ranks, so add_regular reads them itself. */
static const fc_key regular_rows[] = {
    {"size", FC_KEY_INT, .least = 1, .default_text = "the ranks divided by `stride`",
     .meaning = "The ranks in each group"},
    {"stride", FC_KEY_INT, "1", .least = 1, .meaning = "The distance between the ranks of a group"},
    {0}};
static const fc_key_table regular_keys = {
    "group", "group", regular_rows,
    .summary = "Equal groups that together hold every rank. On 16 ranks, `{size: 8}` gives 0-7 and "
               "8-15, and `{stride: 8}` gives 0 and 8, 1 and 9, and so on."};

static const fc_key group_rows[] = {
    {"group", FC_KEY_ANY, .table = &regular_keys, .schema = "{'type': ['string', 'array']}",
     .type_text = "a list of ranks", .default_text = "all the ranks",
     .meaning =
         "The ranks that take part. `{size: 8}` or `{stride: 8}` divides them into groups, which "
         "run at the same time. `[0, 2, 8-15]` lists one group, and a list of lists gives several"},
    {0}};
const fc_key_table fc_group_keys = {"groups", "a call", group_rows,
                                    .summary = "The ranks of a call."};

typedef struct {
    fc_diagnostics *diagnostics;
    int ranks;
    GPtrArray *groups;
    guint most;
} group_reader;

/* Takes the members. */
static void add_group(const group_reader *self, GArray *members)
{
    if (self->groups->len < self->most)
        g_ptr_array_add(self->groups, members);
    else
        g_array_unref(members);
}

/* Groups of `size` ranks that are `stride` apart, which together hold every rank. */
static void add_regular(const group_reader *self, const fc_value *group)
{
    int ranks = self->ranks;
    fc_keys_check(self->diagnostics, group, &regular_keys);
    int stride = fc_read_int(self->diagnostics, group, "stride", 1, ranks, 1);
    int size = fc_read_int(self->diagnostics, group, "size", 1, ranks, ranks / stride);
    if (ranks % ((int64_t)size * stride))
        fc_fail(self->diagnostics, group->at,
                "groups of %d at a stride of %d do not divide %d ranks; change one of them", size,
                stride, ranks);
    for (int i = 0;
         i < ranks / size && fc_is_ok(self->diagnostics) && self->groups->len < self->most; i++) {
        GArray *members = g_array_sized_new(FALSE, FALSE, sizeof(int), size);
        for (int rank = i / stride * stride * size + i % stride; (int)members->len < size;
             rank += stride)
            g_array_append_val(members, rank);
        add_group(self, members);
    }
}

/* Each item is a rank, or a run such as "8-15". */
static void add_listed(const group_reader *self, const fc_value *list, bool *taken)
{
    fc_diagnostics *diagnostics = self->diagnostics;
    int ranks = self->ranks;
    GArray *members = g_array_new(FALSE, FALSE, sizeof(int));
    for (guint i = 0; i < fc_value_count(list) && fc_is_ok(diagnostics); i++) {
        const fc_value *item = fc_value_item(list, i);
        g_auto(GStrv) ends = g_regex_split_simple(
            "(?<=\\d) *(?:-|\\.\\.) *", fc_read_text(diagnostics, item, NULL, "0"), G_REGEX_RAW, 0);
        g_autoptr(fc_value) low = fc_value_scalar(ends[0] ? ends[0] : "", item->at);
        g_autoptr(fc_value) high = fc_value_scalar(g_strv_length(ends) == 2 ? ends[1]
                                                   : item->text             ? item->text
                                                                            : "",
                                                   item->at);
        int first = fc_read_int(diagnostics, low, NULL, 0, ranks - 1, 0),
            last = fc_read_int(diagnostics, high, NULL, first, ranks - 1, first);
        for (int rank = first; rank <= last; rank++) {
            if (taken[rank])
                fc_fail(diagnostics, item->at,
                        "rank %d is listed twice; groups that overlap need calls of their own",
                        rank);
            taken[rank] = true;
            g_array_append_val(members, rank);
        }
    }
    if (members->len == 0)
        fc_fail(diagnostics, list->at, "the group is empty; list its ranks, as in [0, 2, 8-15]");
    add_group(self, members);
}

GPtrArray *fc_groups_read(fc_diagnostics *diagnostics, const fc_value *call, int ranks, guint most)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    group_reader self = {diagnostics, ranks, groups, most};
    const fc_value *group = fc_value_get(call, "group");
    if (!group)
        return g_steal_pointer(&groups);
    if (group->keys) {
        add_regular(&self, group);
    } else if (group->text && !group->text[strspn(group->text, "0123456789")]) {
        fc_fail(diagnostics, group->at, "'%s' could be a rank or a size; write [%s] or {size: %s}",
                group->text, group->text, group->text);
    } else {
        g_autofree bool *taken = g_new0(bool, ranks);
        bool several = fc_value_count(group) && fc_value_item(group, 0)->kind == FC_LIST;
        for (guint i = 0; i < (several ? fc_value_count(group) : 1); i++)
            add_listed(&self, several ? fc_value_item(group, i) : group, taken);
    }
    return fc_is_ok(diagnostics) ? g_steal_pointer(&groups) : NULL;
}

fc_plan *fc_first_group_plan(fc_diagnostics *diagnostics, const fc_value *call,
                             const fc_environment *environment)
{
    const fc_placement *placement = environment->placement;
    g_autoptr(GPtrArray) groups = fc_groups_read(diagnostics, call, placement->ranks, 1);
    if (!groups)
        return NULL;
    const GArray *first = groups->len ? groups->pdata[0] : NULL;
    return fc_plan_read(diagnostics, call, environment->platform, placement->locations,
                        first ? g_memdup2(first->data, first->len * sizeof(int)) : NULL,
                        first ? (int)first->len : placement->ranks, environment->seed);
}
