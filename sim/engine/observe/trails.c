/* Carries the causes of the critical path forward with each event. */
#include "sim/engine/observe/observing.h"

static void period_ended(fc_skip_listener *listener)
{
    fc_observer *self = (fc_observer *)listener;
    self->period_starts[0] = self->period_starts[1];
    self->period_starts[1] = self->recent[FC_RECENT_FINISH].spent;
}

/* Skipped time has the causes of the last period, in the same proportions. */
static void time_skipped(fc_skip_listener *listener, fc_ticks stretch)
{
    fc_observer *self = (fc_observer *)listener;
    fc_causes period = fc_causes_beyond(self->period_starts[1], &self->period_starts[0]);
    fc_causes_add(&self->skipped, &period, stretch);
}

static void send_skipped(fc_skip_listener *listener, const fc_op *send, double times)
{
    fc_observer_carry((fc_observer *)listener, send, times);
}

fc_observer *fc_observer_new(const fc_observed_run *run)
{
    size_t endpoints = fc_program_endpoints(run->program);
    fc_observer *self = g_new(fc_observer, 1);
    *self = (fc_observer){.listener = {period_ended, time_skipped, send_skipped},
                          .run = *run,
                          .cpus = g_new0(fc_trail, endpoints * run->program->cpus),
                          .ranks = g_new0(fc_rank_notes, endpoints),
                          .is_timed = g_new(bool, endpoints),
                          .link_bytes = g_new0(double, run->fabric->link_count),
                          .egresses = g_new0(fc_egress, run->fabric->link_count),
                          .timeline = run->watches & FC_WATCH_TIMELINE
                                          ? fc_timeline_new(run->diagnostics, run->fabric)
                                          : NULL};
    run->program->skipped.listener = &self->listener;
    return self;
}

size_t fc_observer_request_bytes(const fc_observer *self)
{
    return self->run.notes_offset + sizeof(fc_request_notes);
}

void fc_observer_free(fc_observer *self)
{
    self->run.program->skipped.listener = NULL;
    g_clear_pointer(&self->timeline, fc_timeline_free);
    fc_route_clear(&self->route);
    g_free(self->cpus);
    g_free(self->ranks);
    g_free(self->is_timed);
    g_free(self->link_bytes);
    g_free(self->egresses);
    g_free(self);
}

/* Finds the trail that ends at `time`, among the clocks that `rank` can be waiting for. If none
 * does, a future time is the present plus overhead (as with asynchronous progress), and a past time
 * has the proportions of the present. */
static fc_trail trail_at(const fc_observer *self, fc_ticks time, int rank, int cpu,
                         const fc_trail *own)
{
    if (time == self->now.end)
        return self->now;
    const fc_trail *near[] = {own, fc_cpu_trail(self, rank, cpu), &self->ranks[rank].end};
    for (size_t i = 0; i < G_N_ELEMENTS(near); i++)
        if (near[i] && near[i]->end == time)
            return *near[i];
    for (int i = 0; i < FC_RECENTS; i++)
        if (self->recent[i].end == time)
            return self->recent[i];
    if (time > self->now.end)
        return fc_trail_extend(self->now, time - self->now.end, FC_CAUSE_OVERHEAD);
    fc_trail shortened = {.end = time};
    fc_causes_add(&shortened.spent, &self->now.spent, time);
    return shortened;
}

void fc_observe_start(fc_observer *self, int rank, fc_ticks start)
{
    fc_trail late = fc_trail_extend((fc_trail){0}, start, FC_CAUSE_WAITING);
    self->ranks[rank] = (fc_rank_notes){.end = late, .lost = start};
    for (int cpu = 0; cpu < self->run.program->cpus; cpu++)
        *fc_cpu_trail(self, rank, cpu) = late;
    if (self->timeline && start > 0)
        fc_timeline_work(self->timeline, rank, 0, FC_CAUSE_WAITING, 0, start);
}

/* An event that comes later than it was scheduled for has waited for a CPU, or else for a NIC. */
void fc_observe_resume(fc_observer *self, fc_request *request, int rank)
{
    const fc_trail *event = &fc_notes_of(self, request)->event,
                   *cpu = fc_cpu_trail(self, rank, request->op.cpu);
    fc_ticks now = *self->run.now;
    const fc_trail *last = cpu->end > event->end && cpu->end <= now ? cpu : event;
    self->now = fc_trail_extend(*last, now - last->end, FC_CAUSE_SERIALISATION);
}

void fc_observe_consider(fc_observer *self, fc_request *request)
{
    self->recent[FC_OTHER_READY] = fc_notes_of(self, request)->ready;
    self->recent[FC_OTHER_CPU] = *fc_cpu_trail(self, request->op.rank, request->op.cpu);
}

void fc_observe_schedule(fc_observer *self, fc_request *request, fc_ticks base, fc_ticks delay,
                         fc_cause cause)
{
    fc_request_notes *notes = fc_notes_of(self, request);
    notes->event = fc_trail_extend(
        trail_at(self, base, request->op.rank, request->op.cpu, &notes->ready), delay, cause);
}

void fc_observe_ready(fc_observer *self, fc_request *request, fc_ticks time)
{
    fc_notes_of(self, request)->ready =
        trail_at(self, time, request->op.rank, request->op.cpu, NULL);
}

static fc_causes causes_of(const fc_observer *self, const fc_op *op)
{
    const fc_program *program = self->run.program;
    if (op->kind == FC_OP_REDUCE)
        return fc_causes_only(FC_CAUSE_REDUCTION);
    if (op->kind < FC_OP_COMPUTE || op->kind == FC_OP_REGISTER || op->flags & FC_OP_OVERHEAD)
        return fc_causes_only(FC_CAUSE_OVERHEAD);
    return program->apportion ? program->apportion(program, op) : fc_causes_only(FC_CAUSE_COMPUTE);
}

/* Extends a trail by an operation's `duration`, of which `lost` is due to a slow rank. */
static void spend(fc_observer *self, fc_trail *trail, const fc_op *op, int rank, fc_ticks duration,
                  fc_ticks lost)
{
    fc_causes mix = causes_of(self, op);
    fc_trail before = *trail;
    fc_causes_add(&trail->spent, &mix, duration - lost);
    trail->spent.of[FC_CAUSE_WAITING] += lost;
    trail->end += duration;
    fc_ticks computed = trail->spent.of[FC_CAUSE_COMPUTE] - before.spent.of[FC_CAUSE_COMPUTE];
    self->ranks[rank].lost += lost;
    self->ranks[rank].computed += computed;
    self->ranks[rank].on_first_cpu += op->cpu == 0 && op->kind == FC_OP_COMPUTE ? computed : 0;
    if (self->timeline && duration > 0)
        fc_timeline_span(self->timeline, op, rank, &mix, before.end, trail->end);
}

/* The time that a slow rank takes beyond a healthy one counts as waiting. */
void fc_observe_work(fc_observer *self, const fc_op *op, int rank, fc_ticks start,
                     fc_ticks duration)
{
    double slowdown = self->run.jitter && rank < self->run.program->ranks
                          ? fc_jitter_slowdown(self->run.jitter, rank)
                          : 1;
    fc_trail trail = self->recent[FC_RECENT_TURN] = trail_at(self, start, rank, op->cpu, NULL);
    spend(self, &trail, op, rank, duration, duration - duration / slowdown);
    *fc_cpu_trail(self, rank, op->cpu) = self->recent[FC_RECENT_WORK] = trail;
}

void fc_observe_hold(fc_observer *self, const fc_op *op, int rank, fc_ticks duration,
                     fc_cause cause)
{
    fc_trail *cpu = fc_cpu_trail(self, rank, op->cpu);
    *cpu = self->recent[FC_RECENT_WORK] = fc_trail_extend(*cpu, duration, cause);
}

void fc_observe_pace(fc_observer *self, const fc_op *op)
{
    fc_trail *work = &self->recent[FC_RECENT_WORK];
    double before = self->recent[FC_RECENT_TURN].spent.of[FC_CAUSE_OVERHEAD];
    work->spent.of[FC_CAUSE_SERIALISATION] += work->spent.of[FC_CAUSE_OVERHEAD] - before;
    work->spent.of[FC_CAUSE_OVERHEAD] = before;
    *fc_cpu_trail(self, op->rank, op->cpu) = *work;
}

void fc_observe_waited(fc_observer *self, fc_request *request)
{
    self->now = fc_notes_of(self, request)->ready;
    if (*self->run.now > self->now.end)
        spend(self, &self->now, &request->op, request->op.rank, *self->run.now - self->now.end, 0);
}

void fc_observe_finish(fc_observer *self, const fc_op *op, fc_ticks end)
{
    fc_trail trail = self->recent[FC_RECENT_FINISH] = trail_at(self, end, op->rank, op->cpu, NULL);
    if (end >= self->ranks[op->rank].end.end)
        self->ranks[op->rank].end = trail;
}
