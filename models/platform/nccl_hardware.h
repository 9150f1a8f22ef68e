/* The hardware that NCCL's costs already include.
 *
 * The time of one of NCCL's hops includes the latency of the link inside the node. The rate of a
 * channel includes the NIC's gap and the GPU's reduction. NCCL's own estimates assume the hardware
 * of the presets, and fitted costs include the machine that they were fitted on. If the platform
 * differs from that hardware, a call pays the difference: a link with 1 us more latency adds 1 us
 * to each hop. */
#pragma once

#include "base/keys.h"

typedef struct {
    double network_Bps, internal_Bps; /* payload rates; 0 where the costs are estimates */
    double internal_latency_s, gap_s;
    double reduction_Bps; /* 0 where adding up is free */
    bool is_fitted;
} fc_nccl_hardware;

/* Of `nccl.fitted_on`. */
extern const fc_key_table fc_nccl_hardware_keys;

struct fc_platform;

/* For a platform that has been read from `tree`, before its `adjust` is applied. */
fc_nccl_hardware fc_nccl_hardware_read(fc_diagnostics *diagnostics, const fc_value *tree,
                                       const struct fc_platform *platform);

/* Whether a calibration gave the platform its `nccl`. */
bool fc_nccl_is_fitted(const fc_value *tree);

/* The hardware of a platform, as its key `nccl.fitted_on` would have it. NULL for bad input. */
fc_value *fc_nccl_hardware_note(const fc_value *tree);
