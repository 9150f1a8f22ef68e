version: 1
description: NCCL 2.18, which adds NVLSTree
source: NVIDIA/nccl v2.18.6-1, src/graph/tuning.cc, where it differs from the preset.
preset: nccl-2.19
terms:
  base: {nvls: 23, nvls-tree: 23}
  nvlink_hop: {tree: {simple: 4}, collnet: 4.75, nvls: 0, nvls-tree: 0}
  pcie_hop: {tree: {simple: 6}}
  tree_network_hop: {simple: 14}
  network_hop: {collnet: 14, nvls-tree: 19}
  nvls_tree_share: 0.7 N/(2(N - 1))
  simple_tree_chunk: >-
    halve(halve(halve(512KiB, each/(8 depth), 128KiB), each/(4 depth), 64KiB), each/depth, 32KiB)
