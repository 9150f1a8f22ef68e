version: 1
description: NCCL 2.6, which adds CollNet
source: NVIDIA/nccl v2.6.4-1, src/graph and src/enqueue.cc, where they differ from the preset.
preset: nccl-2.7
constants:
  base_latency: {ring: {ll128: 3.6}}
  internal_hop: {else: {ring: {ll: 0.4, ll128: 2.5, simple: 5.7}, tree: {ll: 0.5, ll128: 1.9}}}
  network_hop: {ring: {ll: 0.9, ll128: 2.5, simple: 6.6}, tree: {ll128: 7.5}}
  plateau_factor: 1
  tree_share: 0.9
  tree_channel_limit: 0
  tree_limit: {one-node: 110, two-nodes: 110, else: 80}
  share: {ring: {ll: 0.25, ll128: 0.9375}, tree: {ll: 0.33333, ll128: 0.77778}}
