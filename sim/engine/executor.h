/* Runs a program's operations through a link model. The executor knows no algorithm: it keeps the
 * clocks of the ranks' CPUs, the events and the matching that every link model needs. */
#pragma once

#include "models/runtime/sends.h"
#include "sim/engine/jitter.h"
#include "sim/engine/matching.h"
#include "sim/engine/observe/observer.h"
#include "sim/engine/waits.h"
#include "sim/network/solver.h"

typedef struct fc_executor fc_executor;

typedef struct {
    const char *name;
    bool shares_links;
    size_t state_bytes;   /* of a structure that starts with the executor */
    size_t request_bytes; /* of a send, which starts with a request */
    void (*init)(fc_executor *executor, fc_solver_new *new_solver);
    void (*clear)(fc_executor *executor);
    void (*post)(fc_executor *executor, fc_request *request);
    /* Handles all that happens now, and returns the next time at which something will. */
    fc_ticks (*run_instant)(fc_executor *executor);
    /* Whether the sender of a message that nothing has matched is still waiting. */
    bool (*blocks_sender)(const fc_executor *executor, const fc_request *message);
} fc_link_model;

extern const fc_link_model fc_flow_model, fc_loggp_model, fc_primitives_model;

struct fc_executor {
    const fc_link_model *model;
    fc_program *program;
    fc_fabric *fabric;
    fc_diagnostics *diagnostics; /* for the error that ends the run, and warnings */
    fc_jitter *jitter;
    fc_waits *waits;       /* NULL unless the program is punctual */
    fc_observer *observer; /* NULL unless something is watched */
    fc_ticks now;
    uint64_t order;
    fc_events events;
    fc_matcher matcher;
    fc_pool sends, requests; /* the second for all other operations */
    fc_ops ready;
    fc_route route;
    fc_ticks *cpu_free; /* when each CPU of each rank has done all that it was given */
    fc_ticks *rank_end;
    uint64_t *registered; /* the bytes that each rank has pinned; NULL when that is free */
    uint64_t unfinished;
    uint64_t messages;
    double network_bytes;
    fc_nic_time nic_time;
};

/* `watches` has the FC_WATCH flags. */
fc_executor *fc_executor_new(const fc_link_model *model, fc_solver_new *new_solver,
                             fc_resources_new *new_resources, fc_program *program,
                             fc_fabric *fabric, int watches, fc_diagnostics *diagnostics);
void fc_executor_free(fc_executor *executor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_executor, fc_executor_free)

/* For the kernel: runs the instant `now` and returns the next one, or FC_NEVER. */
fc_ticks fc_executor_step(void *executor, fc_ticks now);

/* The rest is for the link models. */

/* Posts the operations that the program has made ready. */
void fc_executor_post_ready(fc_executor *executor);

/* The next stage comes `delay` after `base`, which is what some clock reads. */
static inline void fc_executor_delay(fc_executor *executor, fc_request *request, int stage,
                                     fc_ticks base, fc_ticks delay, fc_cause cause)
{
    FC_OBSERVE(executor, fc_observe_schedule, request, base, delay, cause);
    request->event.stage = stage;
    request->event.order = executor->order++;
    fc_events_add(&executor->events, &request->event, base + delay);
}

static inline void fc_executor_schedule(fc_executor *executor, fc_request *request, int stage,
                                        fc_ticks time)
{
    fc_executor_delay(executor, request, stage, time, 0, FC_CAUSE_OVERHEAD);
}

static inline void fc_executor_started(fc_executor *executor, const fc_op *op)
{
    if (op->flags & FC_OP_TELL_START)
        executor->program->started(executor->program, op, executor->now, &executor->ready);
}

static inline void fc_executor_finished(fc_executor *executor, const fc_op *op, fc_ticks end)
{
    if (executor->waits && end > executor->now) {
        fc_waits_defer(executor->waits, op, end);
        return;
    }
    FC_OBSERVE(executor, fc_observe_finish, op, end);
    executor->unfinished--;
    executor->rank_end[op->rank] =
        MAX(executor->rank_end[op->rank], end + executor->program->skipped.time);
    executor->program->finished(executor->program, op, end, &executor->ready);
}

/* The link whose costs an operation's message pays. */
static inline const fc_connection_profile *fc_executor_profile(const fc_executor *executor,
                                                               const fc_op *op)
{
    return fc_send_profile(executor->program, executor->fabric, op);
}

/* A switch has no CPU to keep busy. */
static inline bool fc_executor_is_switch(const fc_executor *executor, int rank)
{
    return rank >= executor->program->ranks;
}

static inline fc_ticks *fc_executor_cpu(const fc_executor *executor, int rank, int cpu)
{
    return &executor->cpu_free[(size_t)rank * executor->program->cpus + cpu];
}

static inline fc_ticks fc_executor_cpu_time(fc_executor *executor, int rank, int cpu,
                                            double seconds)
{
    if (seconds == 0 || fc_executor_is_switch(executor, rank))
        return 0;
    return fc_to_ticks(executor->jitter ? fc_jitter_cpu_s(executor->jitter, rank, cpu, seconds)
                                        : seconds);
}

/* The CPU of `op` on `rank` works from `start`. Returns when it will have done so. */
static inline fc_ticks fc_executor_occupy(fc_executor *executor, const fc_op *op, int rank,
                                          fc_ticks start, double seconds)
{
    fc_ticks duration = fc_executor_cpu_time(executor, rank, op->cpu, seconds);
    FC_OBSERVE(executor, fc_observe_work, op, rank, start, duration);
    return *fc_executor_cpu(executor, rank, op->cpu) = start + duration;
}

static inline fc_ticks fc_executor_latency(fc_executor *executor, const fc_op *send, double seconds)
{
    return fc_to_ticks(executor->jitter
                           ? fc_jitter_latency_s(executor->jitter, send->rank, send->cpu, seconds)
                           : seconds);
}

/* A link's latency is from NIC to NIC, and a switch that reduces lies half way. */
static inline double fc_executor_reach(const fc_executor *executor, const fc_op *send)
{
    return !send->profile && fc_executor_is_switch(executor, MAX(send->rank, send->peer)) ? 0.5 : 1;
}

/* The CPU time of an operation that is neither a send nor a receive. */
double fc_executor_work_s(fc_executor *executor, const fc_op *op);

/* The CPU time to register the buffer of a send or receive, if it needs that. */
double fc_executor_registration_s(fc_executor *executor, const fc_op *op,
                                  const fc_connection_profile *profile, uint64_t bytes);

/* The subflow of a send: the first one, when it is striped. */
static inline fc_subflow fc_executor_subflow(const fc_executor *executor, const fc_op *send,
                                             const fc_connection_profile *profile)
{
    return fc_send_subflow(executor->program, executor->fabric, send, profile);
}

/* Leaves the subflow's route in `executor->route`, or ends the run. */
bool fc_executor_route(fc_executor *executor, const fc_subflow *subflow, uint64_t bytes);
