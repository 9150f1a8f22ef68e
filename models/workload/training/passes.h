/* The time of the forward and backward passes through a model that lists its layers. */
#pragma once

#include "models/workload/training/job/job.h"

typedef struct {
    int layers;
    double *starts_s; /* when each layer starts in the forward pass; the last item is its end */
    double forward_s, backward_s, update_s;
} fc_passes;

fc_passes fc_passes_of(const fc_training *job);
void fc_passes_clear(fc_passes *passes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_passes, fc_passes_clear)

/* How far into the backward pass a layer's gradients are ready. */
double fc_passes_ready_s(const fc_passes *passes, int layer);

/* Sets the job's `alone_s`. */
void fc_passes_prepare(fc_training *job);

/* Adds the computation from `*done_s` to `until_s`, if there is any, and advances `*done_s`. */
void fc_compute_until(fc_track *track, double *done_s, double until_s);
