/* Finds the members of the groups that a Chakra trace names: in a JSON file beside it, such as
 * {"1": [0, 1]}, in a metadata node, or from the ranks that use each name. */
#include <string.h>

#include "base/limits.h"
#include "base/text.h"
#include "models/workload/replay/gpu/chakra/nodes.h"
#include "models/workload/replay/gpu/trace/listing.h"

static bool lists_ranks(const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!json_is_integer(json_array_get(list, i)))
            return false;
    return json_is_array(list);
}

static bool lists_groups(json_t *document)
{
    const char *name = NULL;
    json_t *ranks = NULL;
    json_object_foreach(document, name, ranks)
    {
        if (!lists_ranks(ranks))
            return false;
    }
    return json_object_size(document) > 0;
}

/* Other JSON files may lie in the folder, such as a simulator's settings. */
static void read_group_file(fc_diagnostics *diagnostics, const char *path, json_t *groups)
{
    fc_position at = {g_intern_string(path), 0, 0};
    g_autofree char *text = fc_text_read(path, FC_MAX_YAML_BYTES, NULL);
    json_error_t error = {0};
    g_autoptr(json_t) document = text ? json_loads(text, 0, &error) : NULL;
    if (text && !document)
        fc_warn(diagnostics, (fc_position){at.source, error.line, 0},
                "this is not valid JSON, so no groups are read from it");
    if (!lists_groups(document))
        return;
    const char *name = NULL;
    json_t *ranks = NULL;
    json_object_foreach(document, name, ranks)
    {
        if (json_object_get(groups, name) && !json_equal(json_object_get(groups, name), ranks))
            fc_fail(diagnostics, at,
                    "another JSON file in this folder gives the same group other ranks; keep one "
                    "of the two");
        json_object_set(groups, name, ranks);
    }
}

void fc_chakra_read_group_files(fc_diagnostics *diagnostics, const char *path, json_t *groups)
{
    g_auto(GStrv) files = fc_chakra_group_files(path);
    for (char **file = files; *file; file++)
        read_group_file(diagnostics, *file, groups);
}

/* The values are a Python list around one text, which is PyTorch's `pg_config` as JSON. */
void fc_chakra_read_group_metadata(const char *values, size_t length, json_t *groups)
{
    const char *start = length ? g_strstr_len(values, (gssize)length, "[{") : NULL;
    g_autoptr(json_t) all =
        start ? json_loadb(start, length - (start - values), JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    for (size_t i = 0; i < json_array_size(all); i++) {
        const char *name = fc_json_get_text(json_array_get(all, i), "pg_name");
        json_t *ranks = json_object_get(json_array_get(all, i), "ranks");
        double size = fc_json_get_number(json_array_get(all, i), "group_size");
        if (!name || !lists_ranks(ranks) || json_object_get(groups, name))
            continue;
        /* The group of all ranks has an empty list. */
        bool is_world = json_object_size(groups) == 0 && json_array_size(ranks) == 0;
        for (int rank = 0; is_world && rank < MIN(size, FC_MAX_SCRIPT_RANKS + 1); rank++)
            json_array_append_new(ranks, json_integer(rank));
        json_object_set(groups, name, ranks);
    }
}

static int rank_in(const json_t *ranks, size_t index)
{
    json_int_t rank = json_integer_value(json_array_get(ranks, index));
    return (int)CLAMP(rank, -1, FC_MAX_SCRIPT_RANKS);
}

int fc_chakra_groups_world(const json_t *groups)
{
    int world = 0;
    const char *name = NULL;
    json_t *ranks = NULL;
    json_object_foreach((json_t *)groups, name, ranks)
    {
        for (size_t i = 0; i < json_array_size(ranks); i++)
            world = MAX(world, rank_in(ranks, i) + 1);
    }
    return world;
}

/* A collective without a group, or with an empty list, spans all the ranks. */
static void fill_members(fc_diagnostics *diagnostics, const json_t *groups,
                         const fc_gpu_trace *trace, fc_traced_group *group)
{
    const json_t *listed = json_object_get(groups, group->name);
    for (size_t i = 0; i < json_array_size(listed); i++)
        g_array_append_vals(group->members, &(int){rank_in(listed, i)}, 1);
    bool is_unlisted = !listed && *group->name,
         has_all_files = (int)trace->graphs->len == trace->world;
    if (is_unlisted && trace->world > 1)
        fc_warn(diagnostics, trace->at,
                "no JSON file or metadata lists the group '%s', so it is taken to be %s",
                group->name, has_all_files ? "the ranks that use it" : "all the ranks");
    for (int rank = 0; json_array_size(listed) == 0 && rank < trace->world; rank++)
        if (!is_unlisted || !has_all_files ||
            fc_graph_find_group(fc_gpu_trace_graph(trace, rank), group->name) >= 0)
            g_array_append_val(group->members, rank);
}

static void fill_graph(fc_diagnostics *diagnostics, const json_t *groups, const fc_gpu_trace *trace,
                       const fc_rank_graph *graph)
{
    for (int i = 0; i < (int)graph->groups->len; i++) {
        fc_traced_group *group = fc_graph_group_at(graph, i);
        fill_members(diagnostics, groups, trace, group);
        bool is_member = false;
        for (guint j = 0; j < group->members->len; j++)
            is_member |= fc_rank_at(group->members, j) == graph->rank;
        if (!is_member || !fc_ranks_sort(group->members, trace->world))
            fc_fail(diagnostics, graph->at,
                    "rank %d calls a collective of the group '%s', whose list %s", graph->rank,
                    group->name,
                    is_member ? "has a rank twice, or a negative one" : "does not have it");
    }
    for (guint i = 0; i < graph->calls->len; i++) {
        fc_traced_call *call = fc_graph_call_at(graph, i);
        guint ranks = call->collective == FC_ALLGATHER || call->collective == FC_GATHER
                          ? fc_graph_group_at(graph, call->group)->members->len
                          : 1;
        if ((double)call->bytes * ranks > (double)FC_MAX_MESSAGE_BYTES)
            fc_fail(diagnostics, graph->at,
                    "one of its collectives is above the limit of 2^50 bytes");
        call->bytes *= ranks;
    }
}

void fc_chakra_fill_groups(fc_diagnostics *diagnostics, const json_t *groups,
                           const fc_gpu_trace *trace)
{
    for (int i = 0; i < (int)trace->graphs->len && fc_is_ok(diagnostics); i++)
        fill_graph(diagnostics, groups, trace, fc_gpu_trace_graph(trace, i));
}
