/* The facts about a finished run that tell which settings could have had an effect on it. */
#pragma once

#include "models/workload/workload.h"
#include "sim/engine/executor.h"

/* The facts about each link. Those of the link inside a node follow those of the network's. */
enum {
    FC_LINK_IS_USED,
    FC_LINK_CARRIES_MPI,
    FC_LINK_CARRIES_HOST_MESSAGES, /* MPI's or a training stack's, which pay by size range */
    FC_LINK_CARRIES_LARGE_MESSAGES,
    FC_LINK_PROTOCOL_COUNTS,
    FC_LINK_PROGRESS_COUNTS,
    FC_LINK_CAN_REGISTER,
    FC_LINK_REGISTERS,
    FC_LINK_HAS_HEADERS,
    FC_LINK_FACT_COUNT,
};

typedef enum {
    FC_NEVER_TRUE = 2 * FC_LINK_FACT_COUNT,
    FC_SIMULATES_LINKS, /* as `primitives` does not */
    FC_SHARES_LINKS,
    FC_USES_CURVES,
    FC_USES_NICS,
    FC_GAP_COUNTS,
    FC_USES_CABLES,
    FC_ROUTES_DIFFER,
    FC_CABLES_CAN_LIMIT,
    FC_USES_SOCKETS,
    FC_USES_RDMA,
    FC_RDMA_COUNTS,
    FC_USES_LINKS_TRANSPORT,
    FC_REDUCES_IN_SWITCHES,
    FC_REDUCES_IN_NVSWITCH,
    FC_INTERNAL_IS_AS_GIVEN,
    FC_BUFFERS_ARE_ON_DEVICE, /* or the node has no GPU */
    FC_BUFFERS_COUNT,
    FC_USES_PCIE,
    FC_STAGES,
    FC_USES_MEMORY,
    FC_USES_DISK,
    FC_ADDS_UP,
    FC_COPIES,
    FC_WORKS, /* MPI or a stack adds up or copies */
    FC_HAS_CACHE,
    FC_FITS_CACHE,
    FC_DEVICE_ADDS_UP,
    FC_DEVICE_COPIES,
    FC_DEVICE_CACHES,
    FC_DEVICE_RATE_COUNTS,
    FC_DEVICE_COUNTS,
    FC_TRAINS,
    FC_TRAINS_IN_FP32,
    FC_TRAINS_IN_FP16,
    FC_RUNS_MD,
    FC_HAS_SEVERAL_JOBS,
    FC_MOVES_SAMPLES, /* from a disk, or to a GPU */
    FC_REACHES_CHASSIS,
    FC_RUNS_NCCL,
    FC_HAS_CHANNEL_RATES, /* of the platform's own, for NCCL */
    FC_FOLLOWS_MPI_RULES,
    FC_TAKES_CPU_TIME,
    FC_HAS_LATENCY,
    FC_FACT_COUNT,
} fc_fact;

G_STATIC_ASSERT(FC_FACT_COUNT < 63);

/* The key under which a run's result carries them to the study, which removes it. Its value has
 * "facts", a bit for each; "nccl_costs", the names of those that were used; "curves", whether each
 * of the platform's primitives was; and "idle_faults", with what to say of each fault, or null. */
#define FC_FACTS_KEY "facts"

/* `platform` has the run's usage. */
json_t *fc_facts_of_run(const fc_executor *executor, const fc_workload_kind *kind,
                        const fc_value *workload);

/* Tells a scalar from the others of its tree, in any process. The caller frees it. */
char *fc_facts_name_of(const fc_value *scalar);
