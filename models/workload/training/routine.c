/* Assembles a training job's routine from its pattern, its input and its GPUs. */
#include "models/workload/training/routine.h"

#include "models/workload/training/input.h"
#include "models/workload/training/startup.h"

/* Turns the computation on the workers' main tracks into work on a GPU that several share. */
static void share_gpus(const fc_training *job, const fc_routine *routine)
{
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    for (int worker = 0; worker < routine->workers; worker++) {
        const fc_track *main = ((GPtrArray *)routine->tracks->pdata[worker])->pdata[FC_MAIN_TRACK];
        guint count = g_hash_table_add(done, main->tasks) ? main->tasks->len : 0;
        for (guint i = 0; i < count; i++) {
            fc_track_task *task = &g_array_index(main->tasks, fc_track_task, i);
            if (task->kind == FC_TRACK_COMPUTE && task->activity == FC_COMPUTING)
                *task = fc_gpus_kernel(&job->gpus, task->seconds);
        }
    }
}

fc_routine *fc_training_routine(const fc_training *job, bool starts_up)
{
    const fc_platform *platform = job->environment->platform;
    fc_routine *routine = fc_routine_new(
        job->environment, g_memdup2(job->ranks, job->workers * sizeof(int)), job->workers);
    fc_connection_profiles mpi = fc_platform_mpi_profiles(platform);
    fc_stack_costs stack = starts_up || !job->pattern->has_executors ? (fc_stack_costs){0}
                           : platform->link->over_sockets            ? job->over_sockets
                                                                     : job->over_rdma;
    routine->profiles = (fc_connection_profiles){fc_profile_without_handshake(mpi.network, stack),
                                                 fc_profile_without_handshake(mpi.internal, stack)};
    if (starts_up) {
        fc_startup_build(job, routine);
        return routine;
    }
    routine->multiprocessors = job->device.multiprocessors;
    routine->delay_s = job->start_s;
    job->pattern->build(job, routine);
    if (job->input.bytes)
        fc_input_build(job, routine);
    if (job->gpus.ranks_per_gpu > 1)
        share_gpus(job, routine);
    fc_gpus_attach(&job->gpus, routine, 1, job->taken_nodes);
    return routine;
}
