/* Keeps what the files of a GPU job's trace have in common. */
#include "models/workload/replay/gpu/trace/trace.h"

#include <string.h>

fc_gpu_trace *fc_gpu_trace_new(const char *path, const char *format, fc_trace_options options)
{
    fc_gpu_trace *self = g_new(fc_gpu_trace, 1);
    *self = (fc_gpu_trace){.at = {g_intern_string(path), 0, 0},
                           .options = options,
                           .format = format,
                           .graphs = g_ptr_array_new_with_free_func(fc_rank_graph_free),
                           .files = g_hash_table_new(NULL, NULL)};
    for (int cause = 0; cause < FC_KEPT_CAUSES; cause++)
        self->kept[cause] = g_ptr_array_new_with_free_func(g_free);
    return self;
}

void fc_gpu_trace_free(fc_gpu_trace *self)
{
    for (int cause = 0; cause < FC_KEPT_CAUSES; cause++)
        g_ptr_array_unref(self->kept[cause]);
    g_ptr_array_unref(self->graphs);
    g_hash_table_unref(self->files);
    g_free(self->device);
    g_free(self);
}

void fc_gpu_trace_note_kept(fc_gpu_trace *self, fc_kept_cause cause, const char *name)
{
    enum { MOST_NAMES = 8 };
    GPtrArray *names = self->kept[cause];
    if (names->len < MOST_NAMES &&
        !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, g_strdup(name));
}

/* These are the kernels of PyTorch's symmetric memory, vLLM, TensorRT-LLM, DeepEP, NVSHMEM,
 * Transformer Engine and MSCCL++, and copies between GPUs. */
bool fc_is_foreign_communication(const char *name)
{
    static const char *const words[] = {
        "all_reduce", "allreduce",   "all_gather", "allgather",           "reduce_scatter",
        "all_to_all", "alltoall",    "multimem",   "cross_device_reduce", "deep_ep",
        "nvshmem",    "userbuffers", "mscclpp",    "memcpy ptop",         "reducescatter"};
    g_autofree char *lower = g_ascii_strdown(name, -1);
    /* A compiler names a fused kernel after its neighbours in the program. */
    for (size_t i = 0; !g_str_has_prefix(lower, "triton_") && i < G_N_ELEMENTS(words); i++)
        if (strstr(lower, words[i]))
            return true;
    return false;
}
