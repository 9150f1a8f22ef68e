/* Finds the size ranges in which a time is a straight line of the size. */
#pragma once

#include "validate/readers/curve.h"

typedef struct {
    uint64_t first_bytes, last_bytes; /* of its samples */
    double fixed_s, s_per_byte;
} fc_segment;

/* An array of fc_segment in order of size, for samples in any order. */
GArray *fc_segments_find(const GArray *samples);

/* The points that those are fitted to, as an array of fc_sample: the median time of each size. */
GArray *fc_segments_medians(const GArray *samples);
