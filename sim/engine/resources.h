/* The interface of what ranks share inside a node: disks, GPUs and the buses to those. Each divides
 * its time evenly among the work that is on it. */
#pragma once

#include "base/ticks.h"

typedef struct {
    void *listener;
    void (*ended)(void *listener, void *owner, fc_ticks time);
} fc_resources_setup;

typedef struct fc_resources fc_resources;
struct fc_resources {
    /* Starts work that takes `seconds` alone. The first use of a resource creates it.
     */
    void (*use)(fc_resources *resources, uint64_t resource, double seconds, void *owner);
    void (*free)(fc_resources *resources);
};

typedef fc_resources *fc_resources_new(const fc_resources_setup *setup);
