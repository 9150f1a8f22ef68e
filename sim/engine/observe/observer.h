/* The observer listens to a run for its critical path, the load on its links and its timeline.
 *
 * The engine calls these hooks through FC_OBSERVE, which costs one test when nobody listens.
 *
 * No graph of events is stored. Instead each clock of the simulation has a trail: the critical path
 * up to the time that the clock reads, summed by cause. A new time is always some clock's reading
 * plus a delay, so its trail is that clock's trail plus the delay under its cause. */
#pragma once

#include "models/platform/fabric.h"
#include "sim/core/jitter.h"
#include "sim/core/request.h"
#include "sim/engine/observe/trees.h"
#include "sim/network/network.h"

typedef struct fc_observer fc_observer;

enum {
    FC_WATCH_CAUSES = 1,
    FC_WATCH_MAP = 2, /* the load between each pair of switches as well */
    FC_WATCH_TIMELINE = 4,
};

#define FC_OBSERVE(executor, hook, ...)                                                            \
    (G_UNLIKELY((executor)->observer) ? hook((executor)->observer, __VA_ARGS__) : (void)0)

/* What an observer can see of its run. */
typedef struct {
    fc_program *program;
    fc_fabric *fabric;
    fc_diagnostics *diagnostics;
    const fc_jitter *jitter;  /* may be NULL */
    const fc_ticks *now;      /* the engine's clock */
    const fc_ticks *rank_end; /* indexed by rank */
    size_t notes_offset;      /* the observer keeps notes this far into each request's record */
    int watches;              /* the FC_WATCH flags */
    fc_trees *trees;          /* NULL unless the fabric is lossless */
} fc_observed_run;

fc_observer *fc_observer_new(const fc_observed_run *run);
void fc_observer_free(fc_observer *self);

/* The size that every request's record must have, to hold the observer's notes too. */
size_t fc_observer_request_bytes(const fc_observer *self);

/* For the network. NULL unless the run has `trees`. */
fc_pause_listener *fc_observer_pauses(fc_observer *self);

/* After the run: the seconds that the critical path spent on each cause. */
fc_causes fc_observer_causes(const fc_observer *self);

/* Adds "explanation" to a result that has its "time_s", and "timeline" if that was watched.
 * `network_bytes` are those of the whole run, of which the result may count one step or call. */
void fc_observer_report(const fc_observer *self, double network_bytes, json_t *result);

/* A rank starts, perhaps late. */
void fc_observe_start(fc_observer *self, int rank, fc_ticks start);

/* A request's event is being handled. `rank` is the one whose CPU it may have waited for. */
void fc_observe_resume(fc_observer *self, fc_request *request, int rank);

/* The next times may be based on this request's `ready`, or on its CPU's clock.
 */
void fc_observe_consider(fc_observer *self, fc_request *request);

/* The request's event will come `delay` after `base`. */
void fc_observe_schedule(fc_observer *self, fc_request *request, fc_ticks base, fc_ticks delay,
                         fc_cause cause);

/* The request has stored this time in its `ready`, and a later time may be based on it. */
void fc_observe_ready(fc_observer *self, fc_request *request, fc_ticks time);

/* A CPU of `rank` works for an operation from `start` on. */
void fc_observe_work(fc_observer *self, const fc_op *op, int rank, fc_ticks start,
                     fc_ticks duration);

/* The CPU that has just worked stays busy for a further time. */
void fc_observe_hold(fc_observer *self, const fc_op *op, int rank, fc_ticks duration,
                     fc_cause cause);

/* The work that a CPU has just been given paces a channel's bytes, so it counts as serialisation
 * and not as overhead. */
void fc_observe_pace(fc_observer *self, const fc_op *op);

/* A wait of sim/engine/waits.h is over. */
void fc_observe_waited(fc_observer *self, fc_request *request);

void fc_observe_finish(fc_observer *self, const fc_op *op, fc_ticks end);

/* A message on an fc_network has these hooks, in this order:
 *   admit     its NIC has admitted it
 *   subflow   for each of its routes
 *   alone     how long it would take to leave alone, and how long the CPU needs to copy it
 *   sent      the network has let it out; all those of an instant come before any `left`
 *   left      it is at the stage FC_LEFT
 *   delivery  it will arrive `latency` after it left, of which it spends `queued` in switches */
void fc_observe_admit(fc_observer *self, fc_request *send);
void fc_observe_subflow(fc_observer *self, fc_request *send, const fc_route *route, double bytes);
void fc_observe_alone(fc_observer *self, fc_request *send, fc_ticks alone, fc_ticks copying);
void fc_observe_sent(fc_observer *self, fc_request *send);
void fc_observe_left(fc_observer *self, fc_request *send);
void fc_observe_delivery(fc_observer *self, fc_request *send, fc_ticks left, fc_ticks latency,
                         fc_ticks queued);

/* A LogGP message has only this one: it starts now, and holds its route until `left`. */
void fc_observe_message(fc_observer *self, const fc_op *send, fc_ticks left, fc_ticks arrival);
