/* Reads each worker's batch from HDFS, whose data nodes are the job's own nodes.
 *
 * The local share comes from the worker's own disk. The rest comes in equal parts from up to three
 * other nodes, evenly spaced through the job. On each of those, one worker reads the part and then
 * sends it. */
#include "models/workload/training/input.h"

#include "models/workload/training/executors.h"

enum { MOST_SOURCES = 3, INPUT_TAG = 1 << 30 };

static void add_read(const fc_training *job, fc_track *track, uint64_t bytes)
{
    if (bytes && job->environment->platform->node.disk_Bps > 0)
        fc_track_add(track, (fc_track_task){.kind = FC_TRACK_SHARE,
                                            .seconds = (double)bytes /
                                                       job->environment->platform->node.disk_Bps,
                                            .peer = FC_DISK,
                                            .beside = FC_AT_ONCE});
}

void fc_input_build(const fc_training *job, fc_routine *routine)
{
    g_auto(fc_executors) nodes = fc_nodes_of(routine);
    int sources = job->input.locality < 1 ? MIN(nodes.count - 1, MOST_SOURCES) : 0;
    uint64_t part =
        sources ? (uint64_t)((1 - job->input.locality) * (double)job->input.bytes / sources) : 0;
    g_autofree fc_track **supplies = g_new(fc_track *, job->workers);
    for (int worker = 0; worker < job->workers; worker++)
        fc_routine_give(routine, worker,
                        supplies[worker] = fc_routine_track(routine, FC_SUPPLY_TRACK));
    for (int worker = 0; worker < job->workers; worker++) {
        fc_track *fetch = fc_routine_track(routine, FC_FETCH_TRACK);
        fc_routine_give(routine, worker, fetch);
        add_read(job, fetch, job->input.bytes - sources * part);
        for (int i = 1; i <= sources; i++) {
            const fc_group *team =
                &nodes.teams
                     ->groups[(nodes.of_worker[worker] + (int64_t)i * nodes.count / (sources + 1)) %
                              nodes.count];
            int source = team->members[nodes.teams->position_of[worker] % team->size];
            fc_track_task message = {.kind = FC_TRACK_RECV,
                                     .bytes = part,
                                     .peer = source,
                                     .tag = INPUT_TAG,
                                     .beside = FC_AT_ONCE,
                                     .thread = (uint8_t)(2 * job->threads + 1),
                                     .connection = FC_INPUT_CONNECTION};
            fc_track_add(fetch, message);
            add_read(job, supplies[source], part);
            message.kind = FC_TRACK_SEND;
            message.peer = worker;
            message.beside = 0;
            fc_track_add(supplies[source], message);
        }
    }
}
