/* The software costs that MPI and NCCL typically showed on the measured clusters. A platform that
 * is built from presets takes them wherever it gives no figure of its own. `make validate` derives
 * them; docs/platforms.md has the rules. */
#pragma once

#include "models/platform/nccl_keys.h"

#define FC_TYPICAL_FOLDER "platforms/typical"

/* The name, the type and the meaning of each cost. */
/* clang-format off */
#define FC_TYPICAL_COSTS(ROW)                                                                      \
    ROW(LATENCY_FACTOR, latency_factor, FC_KEY_NUMBER,                                             \
        "Multiplies the `latency` of the network link's preset")                                   \
    ROW(INLINE_OVERHEAD_FACTOR, inline_overhead_factor, FC_KEY_NUMBER,                             \
        "Multiplies that preset's `overhead` below 256 B, where the data travels inside the "      \
        "request to the NIC")                                                                      \
    ROW(INLINE_OVERHEAD_PER_BYTE, inline_overhead_per_byte, FC_KEY_TIME_PER_BYTE,                  \
        "The `overhead_per_byte` of such a message")                                               \
    ROW(INLINE_LATENCY_PER_BYTE, inline_latency_per_byte, FC_KEY_TIME_PER_BYTE,                    \
        "Its `latency_per_byte`")                                                                  \
    ROW(OVERHEAD_FACTOR, overhead_factor, FC_KEY_NUMBER,                                           \
        "Multiplies the preset's `overhead` from 256 B on")                                        \
    ROW(EAGER_ADDED_LATENCY, eager_added_latency, FC_KEY_TIME,                                     \
        "Added to the latency of an eager message from 256 B on, which the NIC must fetch")        \
    ROW(EAGER_OVERHEAD_PER_BYTE, eager_overhead_per_byte, FC_KEY_TIME_PER_BYTE,                    \
        "The `overhead_per_byte` of such a message, below 8 KiB")                                  \
    ROW(EAGER_LATENCY_PER_BYTE, eager_latency_per_byte, FC_KEY_TIME_PER_BYTE,                      \
        "The `latency_per_byte` of its first 8 KiB. The rest is pipelined")                        \
    ROW(RENDEZVOUS_ADDED_LATENCY, rendezvous_added_latency, FC_KEY_TIME,                           \
        "Added to the latency of a message above the eager limit")                                 \
    ROW(SHM_LATENCY, shm_latency, FC_KEY_TIME, "The `latency` of shared memory")                   \
    ROW(SHM_EAGER_PER_BYTE, shm_eager_overhead_per_byte, FC_KEY_TIME_PER_BYTE,                     \
        "Its `overhead_per_byte` up to the eager limit, where the data is copied twice")           \
    ROW(SHM_PER_BYTE, shm_overhead_per_byte, FC_KEY_TIME_PER_BYTE, "The same above that limit")    \
    ROW(MEMORY_PER_CORE, memory_bandwidth_per_core, FC_KEY_BANDWIDTH,                              \
        "A node's `memory_bandwidth` for each core. A node is taken to have a core for each "      \
        "rank, and at least 32")                                                                   \
    ROW(CACHED_FACTOR, cached_bandwidth_factor, FC_KEY_NUMBER,                                     \
        "Its `cached_bandwidth`, as a multiple of that")                                           \
    ROW(BUSY_OVERHEAD, busy_overhead, FC_KEY_TIME,                                                 \
        "The `busy_overhead` of a node that has a rank on every core")
/* clang-format on */

#define FC_TYPICAL_ID(id, key, type, meaning) FC_TYPICAL_##id,
typedef enum { FC_TYPICAL_COSTS(FC_TYPICAL_ID) FC_TYPICAL_COUNT } fc_typical_cost;

typedef struct {
    bool is_on;
    bool suits_network, suits_node; /* those parts take the costs, or would if they were on */
    bool suits_device;              /* likewise, MPI's messages of buffers in GPUs */
    double costs[FC_TYPICAL_COUNT];
    /* The standard deviation between machines, of each cost's logarithm. 0 if it is not known. */
    double spreads[FC_TYPICAL_COUNT];
    double nccl_spreads[FC_NCCL_COST_COUNT];
    fc_value *nccl; /* in the form of a platform's own; NULL when they are off */
} fc_typical;

/* A message below the first size is sent inline. From the second on, an eager message is not
 * copied, and its fragments overlap. */
enum { FC_INLINE_BYTES = 256, FC_PIPELINED_BYTES = 8 << 10 };

extern const fc_key_table fc_typical_keys;

/* The row of a cost in that table. */
const fc_key *fc_typical_key(fc_typical_cost cost);

/* A value of that cost as it is written, to three digits. */
fc_label fc_typical_text(fc_typical_cost cost, double value);

/* The cores that a node with this many ranks is taken to have. */
int fc_typical_cores(int ranks_per_node);

struct fc_platform;

/* Reads the key `typical` of a platform's tree, and gives the platform's links and nodes the costs
 * that they lack. */
void fc_typical_apply(fc_diagnostics *diagnostics, const fc_value *tree,
                      struct fc_platform *platform);

/* Writes MPI's costs into the tree, so that those of a later release do not change the platform. */
void fc_typical_write(const fc_typical *typical, fc_value **tree);

/* The same for those of NCCL's costs that apply to the platform's GPUs and network. */
void fc_typical_write_nccl(const struct fc_platform *platform, fc_value **tree);
