/* BigDL's exchange through Spark's block manager. Each of P executors owns a shard. A step is two
 * Spark stages: in the first an executor fetches all the weights and computes, and in the second it
 * fetches everyone's gradients for its own shard and adds them up.
 *
 * A fetch is a request and a reply. Every executor asks in the order 0, 1, 2, ..., with `threads`
 * fetches under way, so the first owners serve everyone at once while the last stand idle.
 * Cost with P - 1 threads or more: the step time + 2(2 alpha + (P-1) n/P beta), in 4P(P-1)
 * messages. */
#include "models/workload/training/executors.h"
#include "models/workload/training/passes.h"

enum { WEIGHTS, GRADIENTS, STAGES };

typedef struct {
    const fc_training *job;
    fc_routine *routine;
    fc_executors executors;
    fc_call_site *stage_end; /* a free barrier: the driver waits for all of a stage to finish */
} builder;

static void prepare(fc_diagnostics *diagnostics G_GNUC_UNUSED, fc_training *job,
                    json_t *result G_GNUC_UNUSED)
{
    job->tasks = 8 * pow(fc_executor_count(job), 2);
    fc_passes_prepare(job);
}

static fc_track_task message(const builder *self, fc_track_task_kind kind, int own, int peer,
                             int stage)
{
    return (fc_track_task){.kind = kind,
                           .peer = self->executors.leaders[peer],
                           .tag = stage,
                           .activity = FC_COMMUNICATING,
                           .thread = fc_connection_thread(self->job, own, peer)};
}

/* A request has a connection of its own, so that it does not queue behind the replies that the
 * asker is sending to the same peer. */
static fc_track_task request(const builder *self, fc_track_task_kind kind, int own, int peer,
                             int stage)
{
    fc_track_task task = message(self, kind, own, peer, stage);
    task.connection = FC_REQUEST_CONNECTION;
    task.beside = kind == FC_TRACK_SEND ? FC_AT_ONCE : 0;
    return task;
}

static uint64_t block_bytes(const builder *self, int stage, int asker, int holder)
{
    return fc_shard_bytes(self->job, stage == WEIGHTS ? holder : asker, self->executors.count);
}

static void fetch_all(const builder *self, int own, fc_track *main, int stage)
{
    fc_track_call(main, self->stage_end, FC_COMMUNICATING);
    fc_track_pause(main, fc_spark_launch_s(&self->job->spark, own), FC_SCHEDULING);
    for (int peer = 0, asked = 0; peer < self->executors.count; peer++) {
        if (peer == own)
            continue;
        fc_track_task reply = message(self, FC_TRACK_RECV, own, peer, stage);
        reply.bytes = block_bytes(self, stage, own, peer);
        reply.beside = asked++ ? self->job->threads - 1 : 0;
        fc_track_add(main, reply);
        fc_track_add(main, request(self, FC_TRACK_SEND, own, peer, stage));
    }
}

/* Each asker has a track at the owner, which answers its request in each stage. */
static void serve(const builder *self, int own, int asker)
{
    fc_track *track = fc_routine_track(self->routine, FC_FIRST_FREE_TRACK + asker);
    fc_routine_give(self->routine, self->executors.leaders[own], track);
    for (int stage = 0; stage < STAGES; stage++) {
        fc_track_task reply = message(self, FC_TRACK_SEND, own, asker, stage);
        reply.bytes = block_bytes(self, stage, asker, own);
        fc_track_add(track, request(self, FC_TRACK_RECV, own, asker, stage));
        fc_track_add(track, reply);
    }
}

static void build_executor(const builder *self, int own)
{
    const fc_training *job = self->job;
    int count = self->executors.count;
    fc_track *main = fc_routine_track(self->routine, FC_MAIN_TRACK);
    fc_routine_give(self->routine, self->executors.leaders[own], main);
    fetch_all(self, own, main, WEIGHTS);
    fc_executors_compute(job, &self->executors, self->routine, main);
    fetch_all(self, own, main, GRADIENTS);
    uint64_t bytes = fc_shard_bytes(job, own, count);
    fc_track_compute(
        main, (count - 1) * fc_adding_s(&job->environment->platform->node.work, bytes, bytes),
        FC_COMMUNICATING);
    fc_training_end(job, main);
    for (int asker = 0; asker < count; asker++)
        if (asker != own)
            serve(self, own, asker);
}

static void build(const fc_training *job, fc_routine *routine)
{
    g_auto(fc_executors) executors = fc_executors_of(job, routine);
    builder self = {job, routine, executors,
                    fc_routine_site(routine, (fc_site_request){.grouping = fc_executors_leaders(
                                                                   &executors, routine)})};
    for (int own = 0; own < executors.count; own++)
        build_executor(&self, own);
    fc_executors_build_others(job, &executors, routine);
}

const fc_pattern fc_pattern_pulled = {
    .name = "pulled", .has_executors = true, .prepare = prepare, .build = build};
