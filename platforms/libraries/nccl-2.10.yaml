version: 1
description: NCCL 2.10 and 2.11
source: NVIDIA/nccl v2.10.3-1, src/graph and src/enqueue.cc, where they differ from the preset.
preset: nccl-2.14
constants:
  pxn: false
