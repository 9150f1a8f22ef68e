/* CaffeOnSpark's direct exchange. Each of P executors owns a shard of the weights. It sends that to
 * all the others, in rotated order, and after the backward pass it sends each owner its gradients.
 * Cost: the step time + 2(alpha + (P-1) n/P beta), in 2P(P-1) messages.
 *
 * Over sockets an executor writes to one peer at a time, copies a GPU's data through the host, and
 * adds up the arrivals in a fixed order. Over RDMA it posts all at once and adds each as it comes.
 */
#include "models/workload/training/executors.h"
#include "models/workload/training/passes.h"

enum { WEIGHTS, GRADIENTS };

typedef struct {
    const fc_training *job;
    fc_routine *routine;
    fc_executors executors;
    bool over_sockets;
} builder;

static void prepare(fc_diagnostics *diagnostics G_GNUC_UNUSED, fc_training *job,
                    json_t *result G_GNUC_UNUSED)
{
    job->tasks = 12 * pow(fc_executor_count(job), 2);
    fc_passes_prepare(job);
}

/* Sockets cannot read a GPU's memory, so the data crosses PCIe first. */
static void stage_through_host(const builder *self, fc_track *track, uint64_t bytes)
{
    const fc_link *pcie = self->job->environment->platform->node.pcie;
    if (self->over_sockets && pcie)
        fc_track_pause(track, (double)bytes / fc_link_payload_rate(pcie), FC_COMMUNICATING);
}

/* Executor `own` exchanges the WEIGHTS or the GRADIENTS with every other. `tracks[0]` is its main
 * track, which sends. `tracks[i]` receives from executor own + i. */
static void exchange_shards(const builder *self, int own, fc_track **tracks, int what)
{
    const fc_training *job = self->job;
    int count = self->executors.count;
    fc_track *main = tracks[0];
    uint64_t own_bytes = fc_shard_bytes(job, own, count);
    double adding_s = what == GRADIENTS ? fc_adding_s(&job->environment->platform->node.work,
                                                      own_bytes, own_bytes)
                                        : 0;
    for (int i = 1; i < count && what == GRADIENTS; i++)
        fc_track_await(tracks[i], main, FC_COMMUNICATING);
    for (int i = 1; i < count; i++) {
        int peer = (own + i) % count;
        uint64_t peer_bytes = fc_shard_bytes(job, peer, count),
                 out = what == WEIGHTS ? own_bytes : peer_bytes,
                 in = what == WEIGHTS ? peer_bytes : own_bytes;
        fc_track_task message = {.kind = FC_TRACK_SEND,
                                 .bytes = out,
                                 .peer = self->executors.leaders[peer],
                                 .tag = what,
                                 .beside = self->over_sockets || i == 1 ? 0 : FC_AT_ONCE,
                                 .activity = FC_COMMUNICATING,
                                 .thread = fc_connection_thread(job, own, peer)};
        stage_through_host(self, main, out);
        fc_track_add(main, message);
        message.kind = FC_TRACK_RECV;
        message.bytes = in;
        message.beside = 0;
        fc_track_add(tracks[i], message);
        fc_track_compute(tracks[i], self->over_sockets ? 0 : adding_s, FC_COMMUNICATING);
    }
    for (int i = 1; i < count; i++) {
        fc_track_await(main, tracks[i], FC_COMMUNICATING);
        stage_through_host(self, main,
                           fc_shard_bytes(job, what == WEIGHTS ? (own + i) % count : own, count));
        fc_track_compute(main, self->over_sockets ? adding_s : 0, FC_COMMUNICATING);
    }
}

static void build_executor(const builder *self, int own)
{
    int count = self->executors.count;
    g_autofree fc_track **tracks = g_new(fc_track *, count);
    for (int i = 0; i < count; i++) {
        tracks[i] =
            fc_routine_track(self->routine, i ? FC_FIRST_FREE_TRACK + i - 1 : FC_MAIN_TRACK);
        fc_routine_give(self->routine, self->executors.leaders[own], tracks[i]);
    }
    exchange_shards(self, own, tracks, WEIGHTS);
    fc_executors_compute(self->job, &self->executors, self->routine, tracks[0]);
    exchange_shards(self, own, tracks, GRADIENTS);
    fc_training_end(self->job, tracks[0]);
}

static void build(const fc_training *job, fc_routine *routine)
{
    g_auto(fc_executors) executors = fc_executors_of(job, routine);
    builder self = {job, routine, executors, job->environment->platform->link->over_sockets};
    for (int own = 0; own < executors.count; own++)
        build_executor(&self, own);
    fc_executors_build_others(job, &executors, routine);
}

const fc_pattern fc_pattern_direct = {
    .name = "direct", .has_executors = true, .prepare = prepare, .build = build};
