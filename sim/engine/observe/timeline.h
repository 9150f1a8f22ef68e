/* Records a run as events in the Trace Event Format, which Perfetto and Chromium open. */
#pragma once

#include "models/platform/fabric.h"
#include "models/runtime/program.h"

typedef struct fc_timeline fc_timeline;

/* It ends the run with an error when the run has more events than the limit. */
fc_timeline *fc_timeline_new(fc_diagnostics *diagnostics, const fc_fabric *fabric);
void fc_timeline_free(fc_timeline *self);

/* Records that a CPU was busy from `start` to `end`. */
void fc_timeline_work(fc_timeline *self, int rank, int cpu, fc_cause cause, fc_ticks start,
                      fc_ticks end);

/* The same for an operation, which is named after the largest of its causes. */
void fc_timeline_span(fc_timeline *self, const fc_op *op, int rank, const fc_causes *mix,
                      fc_ticks start, fc_ticks end);

/* Returns the message's number for the two that follow. */
guint fc_timeline_send(fc_timeline *self, const fc_op *send, fc_ticks start);
void fc_timeline_carry(fc_timeline *self, guint message, int link, double bytes);
void fc_timeline_deliver(fc_timeline *self, guint message, fc_ticks left, fc_ticks arrival);

/* The JSON array of all the events, with a counter for the load of each of the busiest links. */
json_t *fc_timeline_events(const fc_timeline *self, const double *link_bytes);
