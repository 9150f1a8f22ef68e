version: 1
description: NCCL 2.5, which adds LL128 and chooses by estimated time
source: NVIDIA/nccl v2.5.7-1, src/graph and src/enqueue.cc, where they differ from the preset.
preset: nccl-2.6
constants:
  has_algorithm: {collnet: false}
  tree_limit: {one-node: 90, two-nodes: 70, else: 70}
