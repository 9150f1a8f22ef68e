/* The pipeline in which Open MPI's han component passes the segments of a vector through the
 * phases of a composed algorithm. */
#pragma once

#include "models/collective/libnbc.h"

enum { FC_HAN_SEGMENT_BYTES = 64 << 10 };

typedef enum { FC_EVERY_SEGMENT, FC_FIRST_SEGMENT, FC_LATER_SEGMENTS } fc_han_segments;

/* A phase's place in the pipeline: in round r it works on segment r - delay, if it takes that. */
typedef struct {
    int delay;
    fc_han_segments takes;
} fc_han_stage;

/* `stages` has an item for each of the algorithm's phases. No delay reaches FC_MOST_PHASES. */
bool fc_han_step(const fc_call *call, const fc_han_stage *stages, int rank, int64_t step,
                 fc_step *out);
