/* What the steps of all patterns share: the numbers of their tracks, and how they begin and end. */
#pragma once

#include "models/workload/training/job/job.h"

/* The numbers of a worker's tracks after the main one. */
enum {
    FC_GRADIENT_TRACK = 1,
    FC_WEIGHT_TRACK,
    FC_ROUTING_TRACK, /* takes tokens to their experts */
    FC_FETCH_TRACK,   /* reads the worker's own input */
    FC_SUPPLY_TRACK,  /* reads the input of other workers from this node's disk */
    FC_FIRST_FREE_TRACK,
};

/* Two members exchange weights and gradients over connection 0. These are their others. */
enum { FC_REQUEST_CONNECTION = 1, FC_INPUT_CONNECTION };

/* By how many standard deviations the longest of `count` exponential delays exceeds their mean.
 * The delays of a step are taken to be exponential because they are one-sided. */
double fc_expected_maximum(int count);

/* Adds what precedes the forward pass to a worker's main track: waiting for input that is not
 * prefetched, reaching the GPU, and the wait for the slowest worker. */
void fc_training_begin(const fc_training *job, fc_track *main);

/* Adds the end of the step: its fixed overhead, and waiting for the reads of input. */
void fc_training_end(const fc_training *job, fc_track *main);
