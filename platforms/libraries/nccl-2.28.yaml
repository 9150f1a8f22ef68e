version: 1
description: NCCL 2.28, which adds PXN through Grace
source: NVIDIA/nccl v2.28.9-1, src/graph and src/enqueue.cc, where they differ from the preset.
preset: nccl-2.27
constants:
  pxn: true
  crossing_speed: 0
  matches_nvls_channels: false
  tree_channel_limit: {blackwell: {one-node: 70, two-nodes: 42.8, else: 24}}
  share: {nvls: 1, nvls-tree: 1}
  channel_limit:
    ring: {ll128: {blackwell: {two-nodes: 34.6}}}
    tree: {ll128: {blackwell: {one-node: 55.6, two-nodes: 31.67, else: 20}}}
    nvls-tree:
      hopper: {two-nodes: 57.7, else: 45.5}
      blackwell: {two-nodes: 96, else: 43.8}
  nvls_efficiency: {hopper: 0.85, blackwell: 0.74}
