version: 1
description: NCCL 2.14 to 2.16
source: NVIDIA/nccl v2.14.3-1, src/graph and src/enqueue.cc, where they differ from the preset.
preset: nccl-2.17
constants:
  has_algorithm: {nvls: false}
  plateau_factor: 1.9
  tree_channel_limit: {hopper: {one-node: 24, two-nodes: 23.6, else: 17.8}}
  channel_limit: {ring: {ll128: 20}, tree: {ll128: 20}}
