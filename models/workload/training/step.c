/* What the steps of all patterns share. */
#include "models/workload/training/step.h"

#include <gsl/gsl_sf_psi.h>

/* That is the harmonic number, less 1. */
double fc_expected_maximum(int count)
{
    return gsl_sf_psi_int(count + 1) - gsl_sf_psi_int(2);
}

void fc_training_begin(const fc_training *job, fc_track *main)
{
    if (job->input.bytes && !job->input.prefetch)
        fc_track_await_number(main, FC_FETCH_TRACK, FC_AT_ONCE, FC_READING);
    fc_gpus_visit(&job->gpus, main);
    if (!job->servers.asynchronous)
        fc_track_pause(main, job->alone_s * job->spread * fc_expected_maximum(job->workers),
                       FC_COMMUNICATING);
}

void fc_training_end(const fc_training *job, fc_track *main)
{
    if (job->workers > 1)
        fc_track_pause(main, job->overhead_s, FC_COMMUNICATING);
    if (!job->input.bytes)
        return;
    fc_track_await_number(main, FC_FETCH_TRACK, FC_AT_ONCE, FC_READING);
    fc_track_await_number(main, FC_SUPPLY_TRACK, FC_AT_ONCE, FC_READING);
}

static fc_executors group_executors(fc_routine *routine, bool by_node)
{
    fc_executors self = {0, g_new0(int, routine->workers), g_new0(int, routine->workers), NULL};
    g_autofree int *of_node = g_new0(int, routine->environment->platform->nodes); /* from 1 */
    for (int worker = 0; worker < routine->workers; worker++) {
        int *number = &of_node[fc_routine_location(routine, worker).node];
        if (!*number || !by_node) {
            self.leaders[self.count] = worker;
            *number = ++self.count;
        }
        self.of_worker[worker] = *number - 1;
    }
    self.teams = fc_routine_split(routine, self.of_worker);
    return self;
}

fc_executors fc_executors_of(const fc_training *job, fc_routine *routine)
{
    return group_executors(routine, job->local_sum);
}

fc_executors fc_nodes_of(fc_routine *routine)
{
    return group_executors(routine, true);
}

void fc_executors_clear(fc_executors *self)
{
    g_clear_pointer(&self->leaders, g_free);
    g_clear_pointer(&self->of_worker, g_free);
}

void fc_executors_call(const fc_executors *self, fc_routine *routine, fc_track *track,
                       const char *collective, uint64_t bytes)
{
    fc_track_call(track,
                  fc_routine_site(routine, (fc_site_request){.grouping = self->teams,
                                                             .collective = collective,
                                                             .bytes = bytes}),
                  FC_COMMUNICATING);
}

void fc_executors_give_others(const fc_executors *self, fc_routine *routine, fc_track *track)
{
    for (int worker = 0; worker < routine->workers; worker++)
        if (self->leaders[self->of_worker[worker]] != worker)
            fc_routine_give(routine, worker, track);
}

const fc_grouping *fc_executors_leaders(const fc_executors *self, fc_routine *routine)
{
    g_autofree int *colours = g_new(int, routine->workers);
    for (int worker = 0; worker < routine->workers; worker++)
        colours[worker] = self->leaders[self->of_worker[worker]] == worker ? 0 : -1;
    return fc_routine_split(routine, colours);
}

void fc_executors_compute(const fc_training *job, const fc_executors *self, fc_routine *routine,
                          fc_track *main)
{
    uint64_t bytes = fc_shard_bytes(job, 0, 1);
    fc_executors_call(self, routine, main, "bcast", bytes);
    fc_training_begin(job, main);
    fc_track_compute(main, job->alone_s, FC_COMPUTING);
    fc_executors_call(self, routine, main, "reduce", bytes);
}

void fc_executors_build_others(const fc_training *job, const fc_executors *self,
                               fc_routine *routine)
{
    fc_track *main = fc_routine_track(routine, FC_MAIN_TRACK);
    fc_executors_give_others(self, routine, main);
    fc_executors_compute(job, self, routine, main);
    fc_training_end(job, main);
}

uint64_t fc_shard_bytes(const fc_training *job, int executor, int executors)
{
    double each = job->model.parameters / executors;
    uint64_t end =
        (uint64_t)(executor + 1 == executors ? job->model.parameters : (executor + 1) * each);
    return (end - (uint64_t)(executor * each)) * job->gradient_bytes;
}

double fc_adding_s(const fc_work_rates *rates, uint64_t bytes, uint64_t total_bytes)
{
    return rates->reduction_Bps > 0
               ? (double)bytes / (rates->reduction_Bps * fc_work_speedup(rates, total_bytes))
               : 0;
}

/* The driver sits with the first executor. Spark's torrent broadcast hands out blocks, which the
 * executors then pass among themselves. */
static void start_up(const fc_training *job, fc_routine *routine)
{
    enum { WEIGHT_BYTES = 4 };
    g_auto(fc_executors) executors = fc_executors_of(job, routine);
    g_autoptr(fc_value) torrent = NULL;
    fc_value_set_text(&torrent, "algorithm", "scatter-allgather-ring", FC_NOWHERE);
    fc_track *main = fc_routine_common_track(routine, FC_MAIN_TRACK);
    fc_track_pause(main, fc_spark_launch_s(&job->spark, executors.count - 1), FC_SCHEDULING);
    if (job->spark.broadcast)
        fc_track_call(
            main,
            fc_routine_site(routine,
                            (fc_site_request){fc_executors_leaders(&executors, routine), "bcast",
                                              (uint64_t)job->model.parameters * WEIGHT_BYTES,
                                              torrent, true}),
            FC_COMMUNICATING);
}

/* What a worker's main track computes runs on its GPU. */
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
    routine->profiles = (fc_connection_profiles){
        fc_profile_without_handshake(mpi.network, job->message_s, job->message_s_per_byte),
        fc_profile_without_handshake(mpi.internal, job->message_s, job->message_s_per_byte)};
    if (starts_up) {
        start_up(job, routine);
        return routine;
    }
    routine->delay_s = job->start_s;
    job->pattern->build(job, routine);
    if (job->input.bytes)
        fc_input_build(job, routine);
    if (job->gpus.ranks_per_gpu > 1)
        share_gpus(job, routine);
    fc_gpus_attach(&job->gpus, routine, 1, job->taken_nodes);
    return routine;
}
