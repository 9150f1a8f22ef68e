/* A request is an operation of the program from when it is posted until the engine is done with it.
 * The engine, the networks and the observer all refer to an operation by its request. */
#pragma once

#include "models/runtime/program.h"
#include "sim/core/events.h"

/* A send's request is the first member of a larger structure, such as fc_network_message. */
typedef struct fc_request {
    fc_event event; /* the next thing that will happen to it; a request has only one at a time */
    fc_op op;
    /* These two are for sim/engine/matching.h. */
    struct fc_request *next_in_pair;
    struct fc_pair *pair;
} fc_request;
