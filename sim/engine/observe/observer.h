/* Listens to a run for its critical path, the load on its links and its timeline.
 *
 * The link models call these hooks through FC_OBSERVE, which costs one test when nobody listens.
 * Each clock of the simulation has a trail beside it, which splits its time by cause. A new time is
 * always some clock's plus a delay, so its trail is that clock's plus the delay's cause. */
#pragma once

#include "models/platform/routing/route.h"
#include "sim/engine/matching.h"

typedef struct fc_observer fc_observer;
struct fc_executor;

enum {
    FC_WATCH_CAUSES = 1,
    FC_WATCH_MAP = 2, /* the load between each pair of switches as well */
    FC_WATCH_TIMELINE = 4,
};

#define FC_OBSERVE(executor, hook, ...)                                                            \
    (G_UNLIKELY((executor)->observer) ? hook((executor)->observer, __VA_ARGS__) : (void)0)

/* Enlarges the executor's requests, so it comes before the first. */
fc_observer *fc_observer_new(struct fc_executor *executor, int watches);
void fc_observer_free(fc_observer *self);

/* The seconds of the critical path, after the run. */
fc_causes fc_observer_causes(const fc_observer *self);

/* Adds "explanation" to a result that has its "time_s", and "timeline" if that was watched. */
void fc_observer_report(const fc_observer *self, json_t *result);

void fc_observe_start(fc_observer *self, int rank, fc_ticks start);

/* A request's event is being handled. `rank` is the one whose CPU it may have waited for. */
void fc_observe_resume(fc_observer *self, fc_request *request, int rank);

/* The next times may build on the `ready` of this other request, or on its CPU's clock. */
void fc_observe_consider(fc_observer *self, fc_request *request);

/* The request's event will come `delay` after `base`. */
void fc_observe_schedule(fc_observer *self, fc_request *request, fc_ticks base, fc_ticks delay,
                         fc_cause cause);

/* The request keeps this time for later. */
void fc_observe_ready(fc_observer *self, fc_request *request, fc_ticks time);

/* A CPU of `rank` works for an operation from `start` on. */
void fc_observe_work(fc_observer *self, const fc_op *op, int rank, fc_ticks start,
                     fc_ticks duration);

/* The CPU that has just worked stays busy for a further time. */
void fc_observe_hold(fc_observer *self, const fc_op *op, int rank, fc_ticks duration,
                     fc_cause cause);

/* The work that a CPU has just been given moves bytes at a channel's rate, and is no overhead. */
void fc_observe_pace(fc_observer *self, const fc_op *op);

/* An operation of sim/engine/waits.c is over. */
void fc_observe_waited(fc_observer *self, fc_request *request);

void fc_observe_finish(fc_observer *self, const fc_op *op, fc_ticks end);

/* Under flow: a send goes on the wire, has each of its subflows routed, and ends there. All that
 * end in an instant are `sent` before any has `left`. */
void fc_observe_admit(fc_observer *self, fc_request *send);
void fc_observe_subflow(fc_observer *self, fc_request *send, const fc_route *route, double bytes);
void fc_observe_alone(fc_observer *self, fc_request *send, fc_ticks alone, fc_ticks copying);
void fc_observe_sent(fc_observer *self, fc_request *send);
void fc_observe_left(fc_observer *self, fc_request *send, fc_ticks latency);

/* Under loggp: a send that starts now holds its route until `left`. */
void fc_observe_message(fc_observer *self, const fc_op *send, fc_ticks left, fc_ticks arrival);
