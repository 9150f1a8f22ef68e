version: 1
description: NCCL 2.25, which adds Blackwell
source: NVIDIA/nccl v2.25.1-1, src/graph and src/enqueue.cc, where they differ from the preset.
preset: nccl-2.24
constants:
  ll128_capabilities: [70, 80, 90, 100, 120]
  speeds:
    one-node: {blackwell: [90, 80, 70, 60, 50, 40, 30, 24, 20, 19]}
  max_channels: 64
  nvls_channels: {blackwell: 32}
  tree_channel_limit: {blackwell: {one-node: 77.4, two-nodes: 82.8, else: 72}}
  channel_limit:
    ring: {ll128: {blackwell: 73.4}}
    tree: {ll128: {blackwell: {one-node: 73.4, two-nodes: 73.4, else: 58}}}
  total_limit: {ll: {one-node: {blackwell: 282}}}
