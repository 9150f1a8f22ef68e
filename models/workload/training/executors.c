/* Groups a job's workers into executors, and builds what happens inside one. */
#include "models/workload/training/executors.h"

static fc_executors group_executors(fc_routine *routine, bool by_node)
{
    fc_executors self = {0, g_new0(int, routine->workers), g_new0(int, routine->workers), NULL};
    g_autofree int *of_node = g_new0(int, routine->environment->platform->nodes); /* executor + 1 */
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
