version: 1
description: NCCL 2.12 and 2.13, which add PXN
source: NVIDIA/nccl v2.12.12-1, src/graph and src/enqueue.cc, where they differ from the preset.
preset: nccl-2.14
constants:
  network_hop: {ring: {simple: 28}}
