/* Facts about a finished run, such as "some message was above the eager limit". Each setting can
 * have an effect only if certain facts hold; sim/study/needs.c lists those, and the user is warned
 * about a setting whose facts do not hold.
 *
 * A fact named X_COUNTS says that a change of X could change the result. */
#pragma once

#include "models/workload/workload.h"
#include "sim/engine/executor.h"

/* The facts about one link. The network's link has these numbers, and the internal link has them
 * plus FC_LINK_FACT_COUNT. */
enum {
    FC_LINK_IS_USED,
    FC_LINK_CARRIES_MPI,
    FC_LINK_CARRIES_HOST_MESSAGES, /* MPI's or a training stack's, which pay by size range */
    FC_LINK_CARRIES_LARGE_MESSAGES,
    FC_LINK_PROTOCOL_COUNTS,
    FC_LINK_PROGRESS_COUNTS,
    FC_LINK_CAN_REGISTER, /* some message would pay for registration if that had a cost */
    FC_LINK_REGISTERS,    /* it has a cost */
    FC_LINK_HAS_HEADERS,
    FC_LINK_FACT_COUNT,
};

typedef enum {
    FC_NEVER_TRUE = 2 * FC_LINK_FACT_COUNT,
    FC_SIMULATES_LINKS, /* false under the link model primitives */
    FC_SHARES_LINKS,
    FC_HAS_BUFFERS, /* the fabric was simulated as lossless */
    FC_USES_CURVES,
    FC_USES_NICS,
    FC_GAP_COUNTS,
    FC_USES_CABLES,
    FC_ROUTES_DIFFER, /* the choice among routes could change a time */
    FC_CABLES_CAN_LIMIT,
    FC_USES_SOCKETS,
    FC_USES_RDMA,
    FC_CAN_TAKE_TURNS, /* large messages have a handshake on a socket */
    FC_RDMA_COUNTS,
    FC_USES_LINKS_TRANSPORT, /* the link's usual one, since the platform names none */
    FC_REDUCES_IN_SWITCHES,
    FC_REDUCES_IN_NVSWITCH,
    FC_INTERNAL_IS_AS_GIVEN,  /* shared memory has not replaced the internal link */
    FC_BUFFERS_ARE_ON_DEVICE, /* or the node has no GPU */
    FC_BUFFERS_COUNT,
    FC_USES_PCIE,
    FC_STAGES,               /* GPU data is copied through host memory */
    FC_STAGES_BY_DEVICE_BUS, /* over the `pcie` of the device, since the node names none */
    FC_USES_MEMORY,
    FC_USES_CACHED_BANDWIDTH,
    FC_HAS_CACHED_BANDWIDTH,
    FC_FILLS_NODES,       /* MPI sends messages, and a node has more than two ranks */
    FC_SENDS_FROM_DEVICE, /* MPI does */
    FC_PACKS_BLOCKS,
    FC_IS_CORRECTED,
    FC_TAKES_TYPICAL_COSTS, /* MPI's; or would, if they were not turned off */
    FC_TYPICAL_COUNTS,      /* those or NCCL's */
    FC_USES_DISK,
    FC_ADDS_UP,
    FC_COPIES,
    FC_WORKS, /* MPI or a stack adds up or copies */
    FC_HAS_CACHE,
    FC_FITS_CACHE,
    FC_DEVICE_ADDS_UP, /* this and the next two: at the device's own rates, not the node's */
    FC_DEVICE_COPIES,
    FC_DEVICE_CACHES,
    FC_DEVICE_RATE_COUNTS,
    FC_DEVICE_COUNTS,
    FC_TRAINS,
    FC_TRAINS_IN_FP32,
    FC_TRAINS_IN_FP16,
    FC_TRAINS_IN_FP8,
    FC_RUNS_MD,
    FC_HAS_SEVERAL_JOBS,
    FC_MOVES_SAMPLES,   /* from a disk, or to a GPU */
    FC_REACHES_CHASSIS, /* the workload has a `gpu_location` */
    FC_RUNS_NCCL,
    FC_HAS_CHANNEL_RATES, /* of the platform's own, for NCCL */
    FC_FOLLOWS_MPI_RULES,
    FC_TAKES_CPU_TIME,
    FC_HAS_LATENCY,
    FC_FACT_COUNT,
} fc_fact;

/* The key under which a run's result carries them to the study, which removes it. Its value has
 * "facts", a "0" or "1" for each; "nccl_costs", the names of those that were used; "curves",
 * whether each of the platform's primitives was; "idle_faults", with what to say of each fault,
 * or null; and "abridged", as in fc_program. */
#define FC_FACTS_KEY "facts"

/* That value. The executor's platform must have the run's `usage`. */
json_t *fc_facts_of_run(const fc_executor *executor, const fc_workload_kind *kind,
                        const fc_value *workload);

/* A name for a scalar, from its position and text, that is the same in every process. The caller
 * frees it. */
char *fc_facts_name_of(const fc_value *scalar);
