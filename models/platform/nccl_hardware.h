/* The hardware that NCCL's costs already include.
 *
 * The time of one of NCCL's hops includes the latency of the link inside the node, and the rate of
 * a channel includes the NIC's gap and the GPU's adding up. For NCCL's estimates that hardware is
 * the presets'. For fitted costs it is the machine that they were fitted on. A call pays for the
 * difference between that hardware and the platform's. */
#pragma once

#include "base/diagnostics.h"

typedef struct {
    double network_Bps, internal_Bps; /* payload rates; 0 where the costs are estimates */
    double internal_latency_s, gap_s;
    double reduction_Bps; /* 0 where adding up is free */
} fc_nccl_hardware;

struct fc_platform;

/* For a platform that has been read from `tree`, before its `adjust` is applied. */
fc_nccl_hardware fc_nccl_hardware_read(fc_diagnostics *diagnostics, const fc_value *tree,
                                       const struct fc_platform *platform);

/* Whether a calibration gave the platform its `nccl`. */
bool fc_nccl_is_fitted(const fc_value *tree);

/* The hardware of a platform, as its key `nccl.fitted_on` would have it. NULL for bad input. */
fc_value *fc_nccl_hardware_note(const fc_value *tree);
