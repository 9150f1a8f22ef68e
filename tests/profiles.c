/* Writes small traces in the form of PyTorch's profiler. */
#include "tests/profiles.h"

fc_test_profile fc_test_profile_new(void)
{
    return (fc_test_profile){g_string_new(NULL), .thread = 1, .clock_us = 1.7e15};
}

void fc_test_event(fc_test_profile *self, const char *category, const char *name, int stream,
                   double start, double end, const char *arguments)
{
    g_string_append_printf(self->events,
                           "%s{'ph': 'X', 'cat': '%s', 'name': '%s', 'pid': %d, 'tid': %d, 'ts': "
                           "%.0f, 'dur': %.0f, 'args': {'correlation': %d%s%s}}",
                           self->events->len ? ",\n" : "", category, name, stream ? 0 : 99,
                           stream ? stream : self->thread, self->clock_us + start, end - start,
                           self->correlation, *arguments ? ", " : "", arguments);
}

void fc_test_runtime(fc_test_profile *self, const char *name, double start, double end)
{
    self->correlation++;
    fc_test_event(self, "cuda_runtime", name, 0, start, end, "");
}

void fc_test_kernel(fc_test_profile *self, double launch, double start, double end)
{
    fc_test_runtime(self, "cudaLaunchKernel", launch, launch);
    fc_test_event(self, "kernel", "gemm", COMPUTE_STREAM, start, end, "");
}

void fc_test_collective(fc_test_profile *self, const char *name, int floats, const char *ranks,
                        double launch, double start, double end)
{
    g_autofree char *arguments =
        g_strdup_printf("'Collective name': '%s', 'In msg nelems': %d, 'dtype': 'Float', 'Process "
                        "Group Name': '%s', 'Process Group Ranks': '[%s]'",
                        name, floats, ranks, ranks);
    fc_test_runtime(self, "cudaLaunchKernel", launch, launch);
    fc_test_event(self, "kernel", "ncclDevKernel_Generic", NCCL_STREAM, start, end, arguments);
}

void fc_test_profile_save(fc_test_profile *self, const char *path, int rank, int world)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *text =
        g_strdup_printf("{'deviceProperties': [{'name': 'NVIDIA A100'}], 'distributedInfo': "
                        "{'rank': %d, 'world_size': %d},\n'traceEvents': [\n%s]}\n",
                        rank, world, self->events->str);
    g_mkdir_with_parents(folder, 0700);
    fc_test_write(path, g_strdelimit(text, "'", '"'));
    g_string_free(self->events, TRUE);
}
