/* Prefetches what the messaging scheduler's next events will touch. It changes no result.
 *
 * Most of that is reached through pointers, so it takes three stages, an event apart: the event's
 * own record, what the record refers to, and the first entries of the matcher's lists. */
#pragma once

#include "sim/engine/nics.h"

FC_PREFETCHING void fc_prefetch_endpoint(const fc_executor *executor, int endpoint, int cpu)
{
    __builtin_prefetch(&executor->cpu_free[(size_t)endpoint * executor->program->cpus + cpu]);
    __builtin_prefetch(&executor->rank_end[endpoint]);
    __builtin_prefetch(&executor->fabric->locations[endpoint]);
    __builtin_prefetch(&executor->matcher.mailboxes[endpoint]);
}

FC_PREFETCHING void fc_prefetch_referred(const fc_messaging *self, const fc_event *event)
{
    const fc_executor *executor = &self->executor;
    const fc_request *request = (const fc_request *)event;
    const fc_transfer *send = (const fc_transfer *)event; /* valid from FC_ISSUED on */
    const fc_op *op = &request->op;
    if (event->stage >= FC_ISSUED) {
        fc_prefetch_record(request->pair, sizeof *request->pair);
        fc_prefetch_record(send->receive, sizeof *send->receive);
        fc_prefetch_endpoint(executor, op->peer, op->cpu);
    }
    if (event->stage != FC_ARRIVED)
        fc_prefetch_endpoint(executor, op->rank, op->cpu);
    if (event->stage == FC_LEFT)
        __builtin_prefetch(&self->ports[send->port]);
    if ((event->stage == FC_LEFT || event->stage == FC_DONE) && executor->program->prefetch)
        executor->program->prefetch(executor->program, op->rank, op);
}

FC_PREFETCHING void fc_prefetch_lists(const fc_matcher *matcher, const fc_event *event)
{
    const fc_request *request = (const fc_request *)event;
    if (event->stage == FC_ARRIVED) {
        fc_prefetch_record(request->pair->last_receive, sizeof *request);
        fc_prefetch(request->pair->last_message);
    }
    if (event->stage == FC_LEFT || event->stage == FC_ARRIVED)
        fc_matcher_prefetch(matcher, &request->op);
    if (event->stage == FC_LEFT || event->stage == FC_DONE) /* the rank's next receives */
        fc_prefetch(matcher->mailboxes[request->op.rank].chain);
}

/* `taken` has just left the queue. In a short instant there is no time for the stages, but its own
 * loads can at least overlap. */
FC_PREFETCHING void fc_look_ahead(const fc_messaging *self, const fc_event *taken)
{
    const fc_executor *executor = &self->executor;
    const fc_event *next = executor->events.current.first, *second = next ? next->next : NULL,
                   *third = second ? second->next : NULL;
    fc_prefetch_record(third ? third : second, sizeof(fc_transfer));
    fc_prefetch_referred(self, third ? second : taken);
    fc_prefetch_lists(&executor->matcher, third ? next : taken);
    if (!third && (next || (next = fc_events_peek_later(&executor->events))))
        fc_prefetch_referred(self, next);
}
