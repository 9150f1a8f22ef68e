/* Finds the members of the process group that a collective ran on. */
#include <string.h>

#include "base/limits.h"
#include "models/workload/replay/gpu/pytorch/profile.h"

static const json_t *configured(const fc_profile *profile, const char *name)
{
    const json_t *all =
        json_object_get(json_object_get(profile->header, "distributedInfo"), "pg_config");
    for (size_t i = 0; i < json_array_size(all); i++)
        if (g_strcmp0(fc_json_get_text(json_array_get(all, i), "pg_name"), name) == 0)
            return json_array_get(all, i);
    return NULL;
}

/* The profiler cuts a list of more than 30 ranks short, as in "[0, 8, ..., 504]". */
static GArray *parse_ranks(const char *text, int size)
{
    GArray *ranks = g_array_new(FALSE, FALSE, sizeof(int));
    for (char *at = (char *)text; *(at += strcspn(at, "0123456789.")) && *at != '.';) {
        guint64 rank = g_ascii_strtoull(at, &at, 10);
        g_array_append_vals(ranks, &(int){(int)MIN(rank, INT_MAX)}, 1);
    }
    if (ranks->len < 2 || (int)ranks->len >= size)
        return ranks;
    int first = fc_rank_at(ranks, 0), stride = fc_rank_at(ranks, 1) - first;
    GArray *whole = fc_ranks_in_steps(first, MAX(stride, 0), size);
    if (memcmp(whole->data, ranks->data, ranks->len * sizeof(int)) != 0)
        g_array_set_size(whole, 0);
    g_array_unref(ranks);
    return whole;
}

/* Frameworks put small groups, such as those of tensor parallelism, on neighbouring ranks, and
 * spread the others evenly. */
static GArray *guess_members(const fc_profile *profile, const fc_gpu_trace *trace, int rank,
                             int size)
{
    enum { GPUS_IN_NODE = 8 };
    if (size <= 0 && trace->world > 2)
        fc_warn(profile->diagnostics, trace->at,
                "this trace names no process groups, so every collective is taken to span all %d "
                "ranks; if some had smaller groups, profile with PyTorch 2.3 or later",
                trace->world);
    if (size <= 0 || size == trace->world)
        return fc_ranks_in_steps(0, 1, trace->world);
    int stride = size <= GPUS_IN_NODE ? 1 : trace->world / size;
    if (size > 1)
        fc_warn(profile->diagnostics, trace->at,
                "this trace gives the size of a group, %d, but not its members; they are taken to "
                "be %d apart",
                size, stride);
    return fc_ranks_in_steps(rank - rank / stride % size * stride, stride, size);
}

static GArray *members_of(const fc_profile *profile, const fc_gpu_trace *trace, int rank,
                          const fc_call_record *record)
{
    const json_t *entry = configured(profile, record->group_name),
                 *listed = json_object_get(entry, "ranks");
    int size = record->group_size > 0 ? record->group_size
                                      : (int)json_integer_value(json_object_get(entry, "pg_size"));
    if (size > trace->world)
        return fc_ranks_in_steps(0, 1, 0);
    g_autoptr(GArray) members = json_array_size(listed) ? fc_ranks_in_steps(0, 1, 0)
                                                        : parse_ranks(record->group_ranks, size);
    for (size_t i = 0; i < json_array_size(listed); i++)
        g_array_append_vals(members, &(int){(int)json_integer_value(json_array_get(listed, i))}, 1);
    return members->len ? g_steal_pointer(&members) : guess_members(profile, trace, rank, size);
}

/* An older trace names no groups, but PyTorch gives each a stream of its own. */
int fc_profile_group_of(const fc_profile *profile, const fc_gpu_trace *trace, fc_rank_graph *graph,
                        const fc_call_record *record, int stream)
{
    g_autofree char *name =
        *record->group_name
            ? g_strdup(record->group_name)
            : g_strdup_printf("#%d %d %s", stream, record->group_size, record->group_ranks);
    int index = fc_graph_find_group(graph, name);
    if (index >= 0)
        return index;
    g_autoptr(GArray) members = members_of(profile, trace, graph->rank, record);
    bool is_member = false;
    for (guint i = 0; i < members->len; i++)
        is_member |= fc_rank_at(members, i) == graph->rank;
    if (!is_member || !fc_ranks_sort(members, trace->world))
        fc_fail(
            profile->diagnostics, profile->at,
            "the group '%s' of a collective does not fit rank %d of %d, which 'distributedInfo' "
            "says that this file is; start the profiler after init_process_group",
            record->group_name, graph->rank, trace->world);
    if (graph->groups->len == FC_MAX_TRACE_GROUPS)
        fc_fail(profile->diagnostics, profile->at, "it uses more than the limit of %d groups",
                FC_MAX_TRACE_GROUPS);
    if (!fc_is_ok(profile->diagnostics))
        return FC_NONE;
    const char *description = fc_json_get_text(configured(profile, name), "pg_desc");
    return fc_graph_add_group(graph, name, description ? description : record->group_description,
                              g_steal_pointer(&members));
}
