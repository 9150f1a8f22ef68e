version: 1
description: NCCL 2.10 and 2.11
source: NVIDIA/nccl v2.10.3-1, src/graph/tuning.cc, where it differs from the preset.
preset: nccl-2.14
terms:
  pxn: 0
