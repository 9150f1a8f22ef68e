/* The interface of the nodes' disks, each of which shares its bandwidth among the reads on it. */
#pragma once

#include "models/ticks.h"

typedef struct {
    double bandwidth_Bps; /* of each */
    void *listener;
    void (*ended)(void *listener, void *owner, fc_ticks time);
} fc_disks_setup;

typedef struct fc_disks fc_disks;
struct fc_disks {
    void (*read)(fc_disks *disks, int node, uint64_t bytes, void *owner);
    void (*free)(fc_disks *disks);
};

typedef fc_disks *fc_disks_new(const fc_disks_setup *setup);
