version: 1
description: NCCL 2.21 and 2.22
source: NVIDIA/nccl v2.21.5-1, src/graph/tuning.cc, where it differs from the preset.
preset: nccl-2.23
terms:
  has_pat: 0
  base: {tree: {simple: 0}}
  nvlink_hop: {tree: {simple: 28}}
  pcie_hop: {tree: {simple: 28}}
  tree_network_hop: {simple: 28}
  ring_ll128_share: if(k < 2, 0.7, 0.92)
