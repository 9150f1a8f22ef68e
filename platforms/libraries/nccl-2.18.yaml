version: 1
description: NCCL 2.18, which adds NVLSTree
source: NVIDIA/nccl v2.18.6-1, src/graph and src/enqueue.cc, where they differ from the preset.
preset: nccl-2.19
constants:
  base_latency: {nvls: 23, nvls-tree: 23}
  internal_hop:
    pcie: {tree: {simple: 6}}
    else: {tree: {simple: 4}, collnet: 4.75, nvls: 0, nvls-tree: 0}
  network_hop: {tree: {simple: 14}, collnet: 14, nvls-tree: 19}
  share: {nvls-tree: 0.7}
  nvls_tree_slows: true
  shrinks_tree_chunks: true
