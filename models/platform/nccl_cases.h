/* NCCL's costs and constants differ from case to case, so each may be a mapping:
 *
 *     launch: {tree: {ll: 7us}, hopper: 5us, else: 10us}
 *
 * A case is the list of the names that describe a call. docs/nccl.md has the names. */
#pragma once

#include "base/diagnostics.h"

/* The generations of GPUs, oldest first for each maker. */
#define FC_ARCHITECTURE_NAMES "none volta ampere hopper blackwell cdna2 cdna3 cdna4"
typedef enum {
    FC_NO_GPU,
    FC_VOLTA,
    FC_AMPERE,
    FC_HOPPER,
    FC_BLACKWELL,
    FC_CDNA2,
    FC_CDNA3,
    FC_CDNA4,
    FC_ARCHITECTURE_COUNT
} fc_architecture;

const char *fc_architecture_name(fc_architecture architecture);

/* The processors of a GPU node, as far as NCCL tells them apart. */
#define FC_HOST_NAMES "intel amd grace"
typedef enum { FC_INTEL_HOST, FC_AMD_HOST, FC_GRACE_HOST } fc_host;

/* The software through which NCCL reaches the network. */
#define FC_NETWORK_STACK_NAMES "verbs libfabric sockets"
typedef enum { FC_VERBS, FC_LIBFABRIC, FC_SOCKETS, FC_NETWORK_STACK_COUNT } fc_network_stack;

const char *fc_network_stack_name(fc_network_stack stack);

#define FC_NCCL_ALGORITHM_NAMES "ring tree collnet nvls nvls-tree pat p2p"
#define FC_NCCL_PROTOCOL_NAMES "ll ll128 simple"

typedef struct {
    const char *protocol, *algorithm, *collective; /* each may be NULL */
    int nodes;                                     /* scale-up domains, where those are larger */
    bool is_lone_gpu;                              /* no node has a second rank */
    bool over_pcie;                                /* the GPUs of a node have no faster link */
    fc_host host;
    fc_network_stack stack;
    fc_architecture architecture;
} fc_nccl_case;

/* The entry of `value` for the case, or NULL if it has none. A value that is no mapping is its own
 * entry. */
const fc_value *fc_nccl_select(const fc_nccl_case *which, const fc_value *value);

/* Checks the names in such a mapping. */
void fc_nccl_check_cases(fc_diagnostics *diagnostics, const fc_value *value);
