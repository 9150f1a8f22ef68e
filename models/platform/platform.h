/* A machine, as a platform file describes it. docs/platforms.md has the format. */
#pragma once

#include "models/platform/faults.h"
#include "models/platform/library.h"
#include "models/platform/node.h"
#include "models/platform/primitives.h"
#include "models/platform/router.h"

typedef struct fc_platform {
    char *name, *description;
    int nodes;
    fc_node node;
    fc_link *link; /* with its transport's costs added */
    fc_topology *topology;
    fc_routing routing;
    int connections; /* that a pair of NICs divides a large message over */
    bool sharp;      /* its switches can reduce, which they cannot for sockets */
    fc_library library;
    GArray *slow_ranks;
    fc_noise noise;
    fc_value *training; /* its profiles; may be NULL */
    fc_value *md;       /* the system that was calibrated; may be NULL */
    fc_primitives primitives;
    json_t *cost;     /* the keys that its prices give a result; may be NULL */
    fc_value *origin; /* the tree that a host program opened it from; else NULL */
} fc_platform;

#define FC_PLATFORM_FOLDER "platforms"
#define FC_PLATFORM_KEYS                                                                           \
    "version name description source extends nodes network buffers library libraries nccl faults " \
    "noise training md primitives calibration adjust prices"

/* The tree of a platform given by name, path or mapping, over all that it `extends`. */
fc_value *fc_platform_resolve(fc_reader *reader, const fc_value *value);

/* A resolved tree as a file of its own would have it, wherever that is saved: with whole paths, and
 * with a key for each name that a mapping was laid over. */
fc_value *fc_platform_detach(const fc_value *tree);

/* Reads a resolved tree. NULL after an error. */
fc_platform *fc_platform_read(fc_reader *reader, const fc_value *tree);

// NOLINTNEXTLINE(readability-redundant-declaration): the public header has it too
__attribute__((visibility("default"))) void fc_platform_free(fc_platform *platform);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_platform, fc_platform_free)

static inline int fc_platform_ranks(const fc_platform *platform)
{
    return platform->nodes * platform->node.ranks;
}
