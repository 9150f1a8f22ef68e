version: 1
description: NCCL 2.5, which adds LL128 and chooses by estimated time
source: NVIDIA/nccl v2.5.7-1, src/graph/tuning.cc, where it differs from the preset.
preset: nccl-2.6
terms:
  has_collnet: 0
  tree_found: min(0.9 found, if(N > 1, 70, 90))
