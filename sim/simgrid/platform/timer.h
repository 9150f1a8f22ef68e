/* How libfc-smpi.so, which sees a program's calls, has the platform library time them. */
#pragma once

#include <smpi/smpi.h>

#include "models/collective/collective.h"

/* One rank's part in a blocking collective. */
typedef struct {
    fc_collective_id collective;
    uint64_t bytes; /* as `size` counts them */
    int root, position;
    unsigned communicator; /* the same number on all its members */
    const int *members;
    int size;
    MPI_Comm carrier; /* has all the ranks, and none of the program's messages */
} fc_timed_call;

typedef struct fc_collective_timer fc_collective_timer;
struct fc_collective_timer {
    unsigned by_smpi; /* a bit for each collective that SMPI is to time itself */
    /* While it is set, the rank's messages cost nothing. */
    void (*set_free)(fc_collective_timer *timer, int rank, bool is_free);
    /* The rank's next send is a synchronous one, which SMPI's callbacks do not say. */
    void (*set_synchronous)(fc_collective_timer *timer, int rank);
    /* Returns when the rank would leave the call. */
    void (*run)(fc_collective_timer *timer, const fc_timed_call *call);
};

/* libfc-smpi.so defines it, and the platform library sets it if that is loaded. */
extern fc_collective_timer *fc_smpi_timer __attribute__((weak, visibility("default")));
