version: 1
description: NCCL 2.17, which adds NVLS
source: NVIDIA/nccl v2.17.1-1, src/graph/tuning.cc, where it differs from the preset.
preset: nccl-2.18
terms:
  has_nvls: N == 1
  has_nvls_tree: 0
  base: {ring: {ll: 3.6, ll128: 10}, tree: {ll: 4.4, ll128: 4.4}, nvls: 40}
  nvlink_hop: {ring: {ll: 0.47}, tree: {ll: 0.52, simple: 28}, collnet: 8}
  pcie_hop: {tree: {simple: 28}, collnet: 8}
  tree_network_hop: {simple: 28}
  ring_network_hop: {simple: 9.6}
  network_hop: {ring: ring_network_hop, collnet: 10.7}
  hop: {ring: plain_hop}
  nvls_share: 0.75
  on_plateau: total >= 4096 P
  plateau_factor: if(cc < 90, 1.9, 1.5)
  tree_limit: >-
    pick(generation, pick(reach, 26.5, 18.5, 10), pick(reach, 24, 23.6, 17.8),
    pick(reach, 38.7, 41.4, 33))
  tree_ll128_limit: pick(generation, 20, 20, 36.7)
