/* The program that replays a traced GPU job on a network. Ranks share their graphs, so a rank's own
 * state is a counter for each node.
 *
 *     program.c  sets it up
 *     calls.c    prepares its collectives, and decides which to condense
 *     estimate.c estimates its work
 *     advance.c  takes the ranks through their graphs
 *     results.c  reports the step */
#pragma once

#include "models/runtime/condensing/condenser.h"
#include "models/runtime/environment.h"
#include "models/workload/application/choice.h"
#include "models/workload/replay/gpu/recording.h"

/* Equal calls on groups of one size, which are condensed or not as a whole. */
typedef struct {
    fc_condensed_site condensed;
    bool is_condensed;
} fc_replay_site;

typedef struct {
    fc_prepared_call *prepared;
    fc_replay_site *site;
    fc_ticks least; /* the shortest time that a member has spent in it */
} fc_replayed_call;

typedef struct {
    fc_communicator *communicator;
    int stream;
    fc_replayed_call *calls; /* NULL for a group of one rank */
} fc_replayed_group;

typedef struct {
    uint32_t *followed; /* for each node, how many of the edges to it have been */
    /* For each node, when calls are condensed: the latest that it could be ready in a run without
     * shortcuts and, once it has started, how much later than in this run that is. */
    fc_ticks *latest;
    fc_ticks *entered;      /* for each group of its graph, when it entered its present call */
    uint32_t finished;      /* nodes */
    double slowdown;        /* of a slow rank of the platform */
    fc_ticks host_end, end; /* so far */
    fc_ticks latest_end;
    fc_ticks message_uncertainty; /* the most of any message that has left for it */
    fc_uncertain_clock clocks[FC_CALL_STREAMS];
    int calls_on[FC_CALL_STREAMS]; /* that are under way */
} fc_replayed_rank;

typedef struct {
    int rank;
    uint32_t node;
} fc_rank_node;

typedef struct {
    fc_program program;
    fc_diagnostics *diagnostics;
    const fc_platform *platform;
    const fc_gpu_recording *recording;
    fc_gpu_recording *own_recording; /* unless the attempt keeps it */
    const fc_gpu_job *job;
    fc_gpu_job *scaled_job;
    fc_choice choice;
    fc_calls *calls;
    fc_replayed_group *groups;
    fc_replayed_rank *ranks;
    GHashTable *sites;
    fc_condenser_client condenser_client;
    fc_condenser *condenser;
    /* Of sends and receives: */
    uint8_t message_cpu, message_profile, message_flags;
    double message_launch_s;
    /* Of the event that is being handled: */
    GArray *ended; /* of fc_rank_node: those whose edges are yet to be followed */
    fc_ticks now;
    fc_ops *ready;
} fc_gpu_run;

/* calls.c. Returns whether any call is to be condensed. */
bool fc_gpu_run_prepare_calls(fc_gpu_run *run, const fc_environment *environment);

/* estimate.c */
fc_work fc_gpu_run_estimate(fc_program *program, fc_shortcuts allowed);

/* advance.c: the callbacks of the program, of its calls and of its condenser. */
void fc_gpu_run_start(fc_program *program, int rank, fc_ops *ready);
fc_program_listener fc_gpu_run_finished;
void fc_gpu_run_left_call(fc_program *program, int rank, uint32_t token, fc_ticks time,
                          fc_ops *ready);
fc_causes fc_gpu_run_apportion(const fc_program *program, const fc_op *op);
fc_uncertain_clock *fc_gpu_run_clock_of(fc_program *program, int rank, int stream);
void fc_gpu_run_sent(fc_program *program, const fc_op *send, fc_ticks end, fc_ticks uncertainty);

/* results.c */
void fc_gpu_run_report(const fc_program *program, json_t *result);
