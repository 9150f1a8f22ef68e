/* Chooses a file for each rank of a PyTorch trace, and reads them one at a time. */
#include "models/workload/replay/gpu/pytorch/pytorch.h"

#include "base/limits.h"
#include "models/workload/replay/gpu/pytorch/profile.h"
#include "models/workload/replay/gpu/trace/listing.h"

typedef struct {
    const char *path;
    int rank, world;
} rank_file;

/* A job of one process has no `distributedInfo`. */
static rank_file identify(const fc_profile *profile)
{
    const json_t *info = json_object_get(profile->header, "distributedInfo"),
                 *world = json_object_get(info, "world_size");
    rank_file file = {profile->at.source, (int)json_integer_value(json_object_get(info, "rank")),
                      world ? (int)json_integer_value(world) : 1};
    if (file.world > FC_MAX_SCRIPT_RANKS)
        fc_fail(profile->diagnostics, profile->at, "its world_size is above the limit of 2^20");
    if (file.rank < 0 || file.rank >= file.world)
        fc_fail(profile->diagnostics, profile->at,
                "its 'distributedInfo' has rank %d and a world_size of %d, which do not fit",
                file.rank, file.world);
    return file;
}

static rank_file read_header(fc_diagnostics *diagnostics, const char *path)
{
    g_autoptr(fc_profile) profile = fc_profile_new(diagnostics, path);
    fc_profile_parse(profile, true);
    return identify(profile);
}

int fc_pytorch_world(fc_diagnostics *diagnostics, const char *path)
{
    g_auto(GStrv) paths = fc_gpu_trace_files(path, FC_PYTORCH_TRACE);
    return paths[0] ? read_header(diagnostics, paths[0]).world : 1;
}

/* By rank, and then the newest first. */
static int compare_files(const void *left, const void *right)
{
    const rank_file *a = left, *b = right;
    return a->rank != b->rank ? a->rank - b->rank
                              : fc_order_of(fc_number_in_name(b->path), fc_number_in_name(a->path));
}

/* The profiler writes a file for each of its cycles, and names it by the time. */
static GArray *choose_files(fc_diagnostics *diagnostics, fc_gpu_trace *trace, GStrv paths)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(rank_file));
    for (char **path = paths; *path && fc_is_ok(diagnostics); path++) {
        rank_file file = read_header(diagnostics, *path);
        const rank_file *first = &g_array_index(g_array_append_val(all, file), rank_file, 0);
        if (file.world != first->world)
            fc_fail(diagnostics, trace->at,
                    "%s is from a job of %d ranks, and %s from one of %d; give each job a folder "
                    "of its own",
                    first->path, first->world, file.path, file.world);
    }
    GArray *chosen = g_array_new(FALSE, FALSE, sizeof(rank_file));
    if (!fc_is_ok(diagnostics))
        return chosen;
    g_array_sort(all, compare_files);
    for (guint i = 0; i < all->len; i++)
        if (g_hash_table_add(trace->files, GINT_TO_POINTER(g_array_index(all, rank_file, i).rank)))
            g_array_append_vals(chosen, &g_array_index(all, rank_file, i), 1);
    if (chosen->len < all->len)
        fc_warn(diagnostics, trace->at,
                "some ranks have several files, as from several profiling cycles; only the newest "
                "of each is replayed, such as %s",
                g_array_index(chosen, rank_file, 0).path);
    return chosen;
}

static char *device_name(const fc_profile *profile)
{
    const json_t *devices = json_object_get(profile->header, "deviceProperties"),
                 *own = json_array_get(devices, MAX(profile->device, 0));
    const char *name = fc_json_get_text(own ? own : json_array_get(devices, 0), "name");
    return name && *name ? g_strdup(name) : NULL;
}

/* `first_step` is the number of the first file's first step. */
static void check_steps(const fc_profile *profile, fc_gpu_trace *trace, double *first_step)
{
    int steps = (int)profile->steps->len;
    double first = steps ? g_array_index(profile->steps, fc_profiler_step, 0).number : 0;
    if (trace->graphs->len == 0) {
        trace->steps = steps;
        *first_step = first;
    } else if (steps != trace->steps || first != *first_step) {
        fc_fail(profile->diagnostics, profile->at,
                "it has %d step%s from number %.0f, and %s has %d from number %.0f; give the files "
                "of one profiling cycle, or one rank's file",
                steps, steps == 1 ? "" : "s", first, fc_gpu_trace_graph(trace, 0)->at.source,
                trace->steps, *first_step);
    }
}

static void read_file(fc_diagnostics *diagnostics, fc_gpu_trace *trace, const char *path,
                      double *first_step)
{
    g_autoptr(fc_profile) profile = fc_profile_new(diagnostics, path);
    fc_profile_parse(profile, false);
    rank_file file = identify(profile);
    if (fc_is_ok(diagnostics))
        fc_profile_order(profile);
    check_steps(profile, trace, first_step);
    if (!fc_is_ok(diagnostics))
        return;
    trace->world = file.world;
    trace->device = trace->device ? trace->device : device_name(profile);
    trace->has_wrapper |= profile->has_wrapper;
    fc_rank_graph *graph = fc_rank_graph_new(path, file.rank);
    g_ptr_array_add(trace->graphs, graph);
    fc_profile_find_collectives(profile, trace, graph);
    if (file.world == 1 && profile->nccl_device != FC_NONE &&
        !json_object_get(json_object_get(profile->header, "distributedInfo"), "world_size"))
        fc_fail(
            diagnostics, profile->at,
            "it has NCCL's kernels, but no 'distributedInfo' with the job's world_size; profile "
            "after init_process_group, and save the trace before destroy_process_group");
    if (!fc_is_ok(diagnostics))
        return;
    fc_profile_find_waits(profile);
    fc_profile_build(profile, trace->options, graph);
}

fc_gpu_trace *fc_pytorch_read(fc_diagnostics *diagnostics, const char *path,
                              fc_trace_options options)
{
    g_autoptr(fc_gpu_trace) trace = fc_gpu_trace_new(path, "pytorch", options);
    g_auto(GStrv) paths = fc_gpu_trace_files(path, FC_PYTORCH_TRACE);
    g_autoptr(GArray) files = choose_files(diagnostics, trace, paths);
    double first_step = 0;
    if (files->len == 0)
        fc_fail(diagnostics, trace->at, "there is no trace of PyTorch's profiler here");
    for (guint i = 0; i < files->len && fc_is_ok(diagnostics); i++)
        read_file(diagnostics, trace, g_array_index(files, rank_file, i).path, &first_step);
    return fc_is_ok(diagnostics) ? g_steal_pointer(&trace) : NULL;
}
