version: 1
description: NCCL 2.17, which adds NVLS
source: NVIDIA/nccl v2.17.1-1, src/graph and src/enqueue.cc, where they differ from the preset.
preset: nccl-2.18
constants:
  has_algorithm: {nvls-tree: false}
  nvls_across_nodes: false
  plain_tree: false
  plain_tree_share: 1
  doubles_few_channels: false
  base_latency: {ring: {ll: 3.6, ll128: 10}, tree: {ll: 4.4, ll128: 4.4}, nvls: 40}
  internal_hop:
    pcie: {tree: {simple: 28}, collnet: 8}
    else: {ring: {ll: 0.47}, tree: {ll: 0.52, simple: 28}, collnet: 8}
  network_hop: {ring: {simple: 9.6}, tree: {simple: 28}, collnet: 10.7}
  posting_overhead: 0
  plateau_factor: {ampere: 1.9, hopper: 1.5}
  plateau_bytes: 256
  tree_channel_limit: {hopper: {else: 33}}
  share: {nvls: 0.75}
  channel_limit: {tree: {ll128: {hopper: 36.7}}}
