/* The work of simulating a program, as it is estimated before the run. */
#pragma once

#include "models/collective/collective.h"

/* The shortcuts that a run may take. */
typedef struct {
    bool skips, folds, condenses;
    bool condenses_only_to_fold; /* as in a script or a trace */
} fc_shortcuts;

typedef struct {
    double simulated; /* the messages that no shortcut leaves out */
    /* Of the simulated ones, those between nodes: */
    double network_messages, network_bytes;

    /* The most that are under way at a time: */
    double in_flight; /* messages */
    double flows;     /* a large message has one for each connection that it is divided over */
    double lanes;

    double state_bytes; /* what the program itself keeps, such as a script's coroutines */

    /* The calls with the most simulated messages; `simulated` is 0 if there are none. */
    struct {
        double simulated;
        fc_collective_id collective;
        bool is_nccl;
    } largest;
} fc_work;

/* Adds work that is done so many times, after what `sum` has. */
static inline void fc_work_add_after(fc_work *sum, fc_work more, double times)
{
    sum->simulated += times * more.simulated;
    sum->network_messages += times * more.network_messages;
    sum->network_bytes += times * more.network_bytes;
    sum->in_flight = MAX(sum->in_flight, more.in_flight);
    sum->flows = MAX(sum->flows, more.flows);
    sum->lanes = MAX(sum->lanes, more.lanes);
    sum->state_bytes += more.state_bytes;
    more.largest.simulated *= times;
    if (more.largest.simulated > sum->largest.simulated)
        sum->largest = more.largest;
}

/* Adds work that is done at the same time as what `sum` has. */
static inline void fc_work_add_beside(fc_work *sum, fc_work more)
{
    more.in_flight += sum->in_flight;
    more.flows += sum->flows;
    more.lanes += sum->lanes;
    fc_work_add_after(sum, more, 1);
}

/* Messages outside calls, which no shortcut leaves out. */
static inline fc_work fc_work_of_messages(double messages, double bytes, double in_flight)
{
    return (fc_work){.simulated = messages,
                     .network_messages = messages,
                     .network_bytes = bytes,
                     .in_flight = in_flight};
}
