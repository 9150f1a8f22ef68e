/* A machine, as a platform file describes it. docs/platforms.md has the format. */
#pragma once

#include "models/platform/corrections.h"
#include "models/platform/faults.h"
#include "models/platform/library.h"
#include "models/platform/node.h"
#include "models/platform/primitives.h"
#include "models/platform/routing/router.h"
#include "models/platform/typical.h"
#include "models/platform/usage.h"

/* What the network does when more traffic heads for a link than it can carry. */
typedef enum {
    FC_FAIR,     /* congestion control slows the senders to max-min fair shares */
    FC_LOSSLESS, /* there are only credits or pauses, so full buffers stop the links before them */
} fc_flow_control;

typedef struct fc_platform {
    char *name, *description;
    int nodes;
    fc_node node;
    fc_link *link; /* with its transport's costs added */
    fc_topology *topology;
    fc_routing routing;
    int connections; /* how many a pair of NICs divides a large message over */
    fc_flow_control flow_control;
    bool states_flow_control; /* otherwise FC_FAIR is only assumed */
    uint64_t buffer_bytes;    /* that a switch holds for each lane of an input */
    bool has_virtual_lanes;   /* see routing/lanes.h */
    bool sharp; /* reduction in the switches is usable, which it is not over sockets */
    bool asks_for_sharp;
    fc_library library;
    fc_typical typical;
    GArray *faults; /* of fc_faulty_part, as the file lists them */
    GArray *slow_ranks;
    fc_noise noise;
    fc_value *training; /* its profiles; may be NULL */
    fc_value *md;       /* the system that was calibrated; may be NULL */
    fc_primitives primitives;
    GArray *corrections;
    json_t *cost;        /* the keys that its prices add to a result; may be NULL */
    fc_value *origin;    /* its tree, if it was opened through the C library; else NULL */
    fc_value *overrides; /* of that tree, as fc_platform_resolve_noting gives them */
    /* In a run's own copy of the platform, records which parameters the run uses; else NULL. */
    fc_usage *usage;
} fc_platform;

#define FC_PLATFORM_FOLDER "platforms"

extern const fc_key_table fc_platform_keys;

/* The tree of a platform given by name, path or mapping, merged with all that it `extends`. */
fc_value *fc_platform_resolve(fc_diagnostics *diagnostics, const fc_value *value);

/* The same, and appends to the mapping `overrides` the keys that the user's own files lay over the
 * platforms that they extend. */
fc_value *fc_platform_resolve_noting(fc_diagnostics *diagnostics, const fc_value *value,
                                     fc_value *overrides);

/* A copy of a resolved tree that can be saved in any folder: paths are absolute, and FC_BASE_KEY is
 * replaced by the key that it stands for, such as `preset`. */
fc_value *fc_platform_detach(const fc_value *tree);

/* Reads a resolved tree. NULL after an error. */
fc_platform *fc_platform_read(fc_diagnostics *diagnostics, const fc_value *tree);

// NOLINTNEXTLINE(readability-redundant-declaration): the public header has it too
__attribute__((visibility("default"))) void fc_platform_free(fc_platform *platform);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_platform, fc_platform_free)

static inline int fc_platform_ranks(const fc_platform *platform)
{
    return platform->nodes * platform->node.ranks;
}

/* Ranks of a node that has no link of its own reach one another as over the network. */
static inline fc_connection_profiles fc_platform_mpi_profiles(const fc_platform *platform)
{
    const fc_link *internal = platform->node.internal ? platform->node.internal : platform->link;
    fc_connection_profiles profiles = {fc_profile_of_link(platform->link),
                                       fc_profile_of_link(internal)};
    profiles.network.takes_turns = platform->library.takes_turns_over_sockets &&
                                   platform->link->over_sockets &&
                                   platform->link->protocol == FC_PROTOCOL_WRITE;
    return profiles;
}

/* Whether some cable or port, or a GPU's PCIe, carries less than a NIC can. */
bool fc_platform_has_narrow_cables(const fc_platform *platform);

static inline void fc_platform_note_use(const fc_platform *platform, unsigned uses)
{
    if (platform->usage)
        platform->usage->uses |= uses;
}
