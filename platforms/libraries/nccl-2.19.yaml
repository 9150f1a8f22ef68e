version: 1
description: NCCL 2.19 and 2.20
source: NVIDIA/nccl v2.19.4-1, src/graph and src/enqueue.cc, where they differ from the preset.
preset: nccl-2.21
constants:
  matches_nvls_channels: false
  internal_hop: {else: {nvls: 23, nvls-tree: 23}}
  total_limit: {ll: {one-node: {hopper: 87.7}}}
  share: {ring: {ll: {allreduce: 0.25, reduce: 0.25, one-node: 0.33333, else: 0.25}}}
