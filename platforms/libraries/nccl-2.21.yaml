version: 1
description: NCCL 2.21 and 2.22
source: NVIDIA/nccl v2.21.5-1, src/graph and src/enqueue.cc, where they differ from the preset.
preset: nccl-2.23
constants:
  has_algorithm: {pat: false}
  base_latency: {tree: {simple: 0}}
  internal_hop: {pcie: {tree: {simple: 28}}, else: {tree: {simple: 28}}}
  network_hop: {tree: {simple: 28}}
  ring_counts_every_node: true
  share: {ring: {ll128: {lone-gpu: 0.7}}}
  least_traffic: 512
