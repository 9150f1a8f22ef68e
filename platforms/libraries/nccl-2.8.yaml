version: 1
description: NCCL 2.8 and 2.9
source: NVIDIA/nccl v2.8.4-1, src/graph and src/enqueue.cc, where they differ from the preset.
preset: nccl-2.10
constants:
  ring_counts_every_node: false
  share: {tree: {ll128: {else: 0.915}}}
  channel_limit:
    ring: {ll128: {bcast: 18.8, reduce: 12, allgather: 18.3, reduce-scatter: 15.2, else: 16.9}}
    tree: {ll128: 16.9}
  size_factors:
    tree:
      ll128: [1, 1, 1, 1, 1, 0.9, 0.8, 0.8, 0.8, 0.7, 0.6, 0.6, 0.6, 0.5, 0.6, 0.6, 0.7, 0.7, 0.8, 0.9, 0.9, 0.92, 0.92, 1]
