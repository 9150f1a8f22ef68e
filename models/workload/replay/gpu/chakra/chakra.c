/* Finds the rank of each file of a Chakra trace, and reads them one at a time. */
#include "models/workload/replay/gpu/chakra/chakra.h"

#include <stdlib.h>

#include "base/limits.h"
#include "models/workload/replay/gpu/chakra/nodes.h"
#include "models/workload/replay/gpu/trace/listing.h"

/* A file is called PREFIX.RANK.et. */
static int rank_of(const char *path)
{
    double number = fc_number_in_name(path);
    return (int)CLAMP(number, 0, FC_MAX_SCRIPT_RANKS);
}

static int compare_ranks(const void *a, const void *b)
{
    return rank_of(*(char *const *)a) - rank_of(*(char *const *)b);
}

/* In the order of their ranks. */
static GStrv list_files(fc_diagnostics *diagnostics, const char *path)
{
    GStrv files = fc_gpu_trace_files(path, FC_CHAKRA_TRACE);
    fc_position at = {g_intern_string(path), 0, 0};
    guint count = g_strv_length(files);
    if (count == 0)
        fc_fail(diagnostics, at, "there is no Chakra trace here");
    qsort(files, count, sizeof *files, compare_ranks);
    for (guint i = 1; i < count; i++)
        if (rank_of(files[i]) == rank_of(files[i - 1]))
            fc_fail(diagnostics, at,
                    "%s and %s are both for rank %d; give each trace a folder of its own",
                    files[i - 1], files[i], rank_of(files[i]));
    return files;
}

/* One file can stand for all ranks. Of several, none may be missing, since a synthetic trace gives
 * no reason to think that its ranks do the same. */
static int count_ranks(fc_diagnostics *diagnostics, const char *path, GStrv files,
                       const json_t *groups)
{
    fc_position at = {g_intern_string(path), 0, 0};
    int count = (int)g_strv_length(files), listed = fc_chakra_groups_world(groups),
        world = MAX(listed, rank_of(files[count - 1]) + 1), missing = 0;
    while (missing < count && rank_of(files[missing]) == missing)
        missing++;
    if (world > FC_MAX_SCRIPT_RANKS)
        fc_fail(diagnostics, at,
                "a rank in a file's name or in a group is above the limit of 2^20");
    if (count > 1 && missing < world)
        fc_fail(diagnostics, at,
                "the file of rank %d is missing, of %d ranks; give all of them, or name one file "
                "to stand for all",
                missing, world);
    return count > 1 || listed > 0 ? world : 0;
}

static bool has_collectives(const fc_chakra_file *file)
{
    for (guint i = 0; i < file->nodes->len; i++)
        if (fc_chakra_node_at(file, i)->type == FC_CHAKRA_COLLECTIVE)
            return true;
    return false;
}

int fc_chakra_world(fc_diagnostics *diagnostics, const char *path)
{
    g_auto(GStrv) files = list_files(diagnostics, path);
    g_autoptr(json_t) groups = json_object();
    fc_chakra_read_group_files(diagnostics, path, groups);
    if (!fc_is_ok(diagnostics))
        return 0;
    g_autoptr(fc_chakra_file) only = files[1] ? NULL : fc_chakra_file_read(diagnostics, files[0]);
    if (only)
        json_object_update_missing(groups, only->groups);
    int world = count_ranks(diagnostics, path, files, groups);
    return world == 0 && only && !has_collectives(only) ? rank_of(files[0]) + 1 : world;
}

static void read_file(fc_diagnostics *diagnostics, fc_gpu_trace *trace, const char *path,
                      json_t *groups)
{
    g_autoptr(fc_chakra_file) file = fc_chakra_file_read(diagnostics, path);
    g_autoptr(GArray) order = fc_chakra_order(file);
    if (!order)
        return;
    fc_rank_graph *graph = fc_rank_graph_new(path, rank_of(path));
    g_ptr_array_add(trace->graphs, graph);
    json_object_update_missing(groups, file->groups);
    fc_chakra_build(file, order, trace, graph);
}

fc_gpu_trace *fc_chakra_read(fc_diagnostics *diagnostics, const char *path,
                             fc_trace_options options)
{
    g_autoptr(fc_gpu_trace) trace = fc_gpu_trace_new(path, "chakra", options);
    g_auto(GStrv) files = list_files(diagnostics, path);
    g_autoptr(json_t) groups = json_object();
    fc_chakra_read_group_files(diagnostics, path, groups);
    for (char **file = files; *file; file++)
        g_hash_table_add(trace->files, GINT_TO_POINTER(rank_of(*file)));
    for (char **file = files; *file && fc_is_ok(diagnostics); file++)
        read_file(diagnostics, trace, *file, groups);
    if (!fc_is_ok(diagnostics))
        return NULL;
    trace->world = count_ranks(diagnostics, path, files, groups);
    if (trace->world == 0) {
        trace->world = MAX(options.ranks, 1);
        fc_gpu_trace_graph(trace, 0)->rank %= trace->world;
    }
    if (fc_is_ok(diagnostics))
        fc_chakra_fill_groups(diagnostics, groups, trace);
    return fc_is_ok(diagnostics) ? g_steal_pointer(&trace) : NULL;
}
