/* The executor runs a program. It posts each operation that the program makes ready, and tells the
 * program when operations start and finish. It knows no algorithm.
 *
 * A scheduler decides when those moments come. The executor keeps what every scheduler needs: the
 * clocks of the ranks' CPUs, the queue of events, and the matcher. */
#pragma once

#include "sim/engine/matching.h"
#include "sim/engine/observe/observer.h"
#include "sim/engine/ties.h"
#include "sim/engine/waits.h"
#include "sim/network/link_models.h"

typedef struct fc_executor fc_executor;

/* The rules by which sends, receives and computation take their turns on CPUs and NICs. There are
 * two: messaging.c for any fc_network, and loggopsim.c for LogGP. */
typedef struct {
    size_t state_bytes; /* of its own state, which starts with the fc_executor */
    size_t send_bytes;  /* of its record of a send, which starts with an fc_request */
    /* Creates the network. `setup` has all but the listener. */
    void (*init)(fc_executor *executor, const fc_network_setup *setup);
    void (*clear)(fc_executor *executor);
    void (*post)(fc_executor *executor, fc_request *request);
    /* Handles all that happens now, and returns the next time at which something will. */
    fc_ticks (*run_instant)(fc_executor *executor);
    /* Whether the sender of a message that no receive has matched is still waiting for that. */
    bool (*blocks_sender)(const fc_executor *executor, const fc_request *message);
} fc_scheduler;

struct fc_executor {
    const fc_scheduler *scheduler;
    const fc_link_model *model;
    fc_program *program;
    fc_fabric *fabric;
    fc_diagnostics *diagnostics; /* an error here ends the run */
    fc_jitter *jitter;           /* NULL without noise and slow ranks */
    fc_waits *waits;             /* NULL unless the program needs ordered completions */
    fc_observer *observer;       /* NULL unless something is watched */
    fc_ties *ties;               /* NULL unless one block of ranks is simulated for all */
    fc_ticks now;
    uint64_t order; /* numbers the events, so that those of one instant keep their order */
    fc_events events;
    fc_matcher matcher;
    fc_pool sends, requests; /* the records of sends, and of all other operations */
    fc_ops ready;            /* made ready by the program, and not yet posted */
    fc_ticks *cpu_free;      /* when each CPU of each rank will have done all that it was given */
    fc_ticks *rank_end;      /* when each rank's latest operation finished */
    uint64_t *registered;    /* the largest buffer that each rank has pinned; NULL until one has */
    uint64_t unfinished;     /* operations that are posted and have not finished */
    uint64_t in_flight;      /* messages that an fc_network has taken and not yet delivered */
    uint64_t messages;
    double network_bytes;
    fc_nic_time nic_time;
};

typedef struct {
    const fc_scheduler *scheduler;
    const fc_link_model *model;
    fc_solver_new *new_solver;
    fc_resources_new *new_resources; /* NULL if the kernel has none */
    int watches;                     /* the FC_WATCH flags */
    fc_trees *trees;                 /* see fc_observed_run */
    fc_early_end *early_end;         /* see fc_network_setup */
} fc_executor_setup;

/* Starts every rank of the program. */
fc_executor *fc_executor_new(const fc_executor_setup *setup, fc_program *program, fc_fabric *fabric,
                             fc_diagnostics *diagnostics);
void fc_executor_free(fc_executor *executor);

/* For the kernel: runs the instant `now` and returns the next one, or FC_NEVER. */
fc_ticks fc_executor_step(fc_executor *executor, fc_ticks now);

/* The rest is for the schedulers. */

/* Whether so much is under way that prefetching pays. */
static inline bool fc_executor_outgrows_cache(const fc_executor *executor)
{
    enum { MOST_CACHED_OPERATIONS = 4096 };
    return executor->unfinished > MOST_CACHED_OPERATIONS;
}

/* Posts the operations that the program has made ready. */
void fc_executor_post_ready(fc_executor *executor);

/* Queues a request's event without telling the observer. */
static inline void fc_executor_enqueue(fc_executor *executor, fc_request *request, int stage,
                                       fc_ticks time)
{
    /* The two share a word, and writing them one by one would stall the processor. */
    request->event = (fc_event){.order = executor->order++, .stage = stage};
    fc_events_add(&executor->events, &request->event, time);
}

/* The request reaches `stage` at `base + delay`. The observer follows the critical path back
 * through `base`, so that must be the present or the reading of a clock, and charges `delay` to
 * `cause`. */
static inline void fc_executor_delay(fc_executor *executor, fc_request *request, int stage,
                                     fc_ticks base, fc_ticks delay, fc_cause cause)
{
    FC_OBSERVE(executor, fc_observe_schedule, request, base, delay, cause);
    fc_executor_enqueue(executor, request, stage, base + delay);
}

/* The same without a delay. */
static inline void fc_executor_schedule(fc_executor *executor, fc_request *request, int stage,
                                        fc_ticks time)
{
    fc_executor_delay(executor, request, stage, time, 0, FC_CAUSE_OVERHEAD);
}

static inline void fc_executor_started(fc_executor *executor, const fc_op *op)
{
    if (op->flags & FC_OP_NOTIFY_START)
        executor->program->started(executor->program, op, executor->now, &executor->ready);
}

/* Holds back the completion of an operation until `end`. */
void fc_executor_defer(fc_executor *executor, const fc_op *op, fc_ticks end);

/* `end` may lie ahead. The program is told at once, unless it needs ordered completions. */
static inline void fc_executor_finished(fc_executor *executor, const fc_op *op, fc_ticks end)
{
    if (executor->waits && end > executor->now &&
        !fc_takes_early_completions(executor->program, op->rank)) {
        fc_executor_defer(executor, op, end);
        return;
    }
    FC_OBSERVE(executor, fc_observe_finish, op, end);
    executor->unfinished--;
    executor->rank_end[op->rank] =
        MAX(executor->rank_end[op->rank], end + executor->program->skipped.time);
    executor->program->finished(executor->program, op, end, &executor->ready);
}

/* The profile whose costs a send or a receive pays. */
static inline const fc_connection_profile *fc_executor_profile(const fc_executor *executor,
                                                               const fc_op *op)
{
    return fc_send_profile(executor->program, executor->fabric, op);
}

/* Whether an endpoint is a switch that reduces. Its work takes no CPU time. */
static inline bool fc_executor_is_switch(const fc_executor *executor, int rank)
{
    return rank >= executor->program->ranks;
}

/* Where one block of ranks is simulated for all, a rank shares its CPUs with its copies. */
fc_ticks *fc_executor_shared_cpu(const fc_executor *executor, int rank, int cpu);

/* The clock that says when a CPU is next free. */
static inline fc_ticks *fc_executor_cpu(const fc_executor *executor, int rank, int cpu)
{
    if (G_UNLIKELY(executor->ties))
        return fc_executor_shared_cpu(executor, rank, cpu);
    return &executor->cpu_free[(size_t)rank * executor->program->cpus + cpu];
}

/* How long `rank` takes over `seconds` of work for `op`, with correction, slowdown and noise. */
static inline fc_ticks fc_executor_cpu_time(fc_executor *executor, const fc_op *op, int rank,
                                            double seconds)
{
    if (seconds == 0 || fc_executor_is_switch(executor, rank))
        return 0;
    seconds = fc_corrected(executor->program, op, seconds);
    return fc_to_ticks(executor->jitter ? fc_jitter_cpu_s(executor->jitter, rank, op->cpu, seconds)
                                        : seconds);
}

/* CPU `op->cpu` of `rank` does `seconds` of work from `start`. Returns when it is free again. */
static inline fc_ticks fc_executor_occupy(fc_executor *executor, const fc_op *op, int rank,
                                          fc_ticks start, double seconds)
{
    fc_ticks duration = fc_executor_cpu_time(executor, op, rank, seconds);
    FC_OBSERVE(executor, fc_observe_work, op, rank, start, duration);
    return *fc_executor_cpu(executor, rank, op->cpu) = start + duration;
}

/* The same on the operation's own rank, as soon as the CPU has done what it was given before. */
static inline fc_ticks fc_executor_occupy_next(fc_executor *executor, const fc_op *op,
                                               double seconds)
{
    fc_ticks free_at = *fc_executor_cpu(executor, op->rank, op->cpu);
    return fc_executor_occupy(executor, op, op->rank, MAX(free_at, executor->now), seconds);
}

/* The CPU time of an operation that is neither a send nor a receive. */
double fc_executor_work_s(fc_executor *executor, const fc_op *op);

/* The CPU time to register the buffer of a send or receive; 0 if it needs no registration. */
double fc_executor_registration_s(fc_executor *executor, const fc_op *op,
                                  const fc_connection_profile *profile, uint64_t bytes);
