version: 1
description: NCCL 2.12 and 2.13, which add PXN
source: NVIDIA/nccl v2.12.12-1, src/graph/tuning.cc, where it differs from the preset.
preset: nccl-2.14
terms:
  ring_network_hop: {simple: 28}
