version: 1
description: NCCL 2.14 to 2.16
source: NVIDIA/nccl v2.14.3-1, src/graph/tuning.cc, where it differs from the preset.
preset: nccl-2.17
terms:
  has_nvls: 0
  plateau_factor: 1.9
  tree_limit: pick(generation, pick(reach, 26.5, 18.5, 10), pick(reach, 24, 23.6, 17.8))
  ring_ll128_limit: 20
  tree_ll128_limit: 20
