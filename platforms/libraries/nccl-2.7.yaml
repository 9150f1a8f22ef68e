version: 1
description: NCCL 2.7
source: NVIDIA/nccl v2.7.8-1, src/graph/tuning.cc, where it differs from the preset.
preset: nccl-2.8
terms:
  tree_network_hop: {simple: 50}
  tree_ll128_limit: 16.7 * 7/9
  tree_tenths:
    simple: pick(octave, 10, 9,9,9,9,9,9,9,8,7,6,6,5,5,5,5,5,5,6,6,7,8,9,10)
