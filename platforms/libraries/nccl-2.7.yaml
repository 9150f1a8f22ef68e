version: 1
description: NCCL 2.7
source: NVIDIA/nccl v2.7.8-1, src/graph and src/enqueue.cc, where they differ from the preset.
preset: nccl-2.8
constants:
  network_hop: {tree: {simple: 50}}
  channel_limit: {tree: {ll128: 12.99}}
  size_factors:
    tree:
      simple: [0.9, 0.9, 0.9, 0.9, 0.9, 0.9, 0.9, 0.8, 0.7, 0.6, 0.6, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.6, 0.6, 0.7,
               0.8, 0.9, 1]
