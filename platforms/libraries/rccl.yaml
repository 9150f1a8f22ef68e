version: 1
description: RCCL, AMD's port of NCCL, as of ROCm 6.2
source: >-
  ROCm/rccl, commit 0cbce2a7: src/graph/tuning.cc, where it differs from the preset. RCCL picks a tuning model by
  the node's wiring. Here CDNA 2 has its model 4, and later GPUs have its model 5. Its other algorithms, such as
  those of MSCCL, are not modelled.
preset: nccl-2.21
constants:
  has_algorithm: {collnet: false, nvls: false, nvls-tree: false}
  ll128_capabilities: []
  pxn: false
  speeds: [48, 36, 24, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3, 2.4, 1.2, 0.24, 0.12]
  plain_tree: false
  plain_tree_share: 1
  max_channels: 64
  keeps_node_channels: {cdna3: true, else: false} # src/init.cc
  base_latency: {ring: {ll: 12, simple: 17}, tree: {ll: 12, simple: 17}}
  internal_hop:
    pcie: {ring: {ll: 2.2, simple: 5.7}, tree: {ll: 2.2, simple: 5.7}}
    else:
      ring: {ll: 0.8, simple: {cdna3: 2.1, else: 3.6}}
      tree: {ll: {cdna3: 0.9, else: 0.8}, simple: {cdna3: 2.3, else: 2.5}}
  network_hop:
    ring: {ll: {cdna3: 9.5, else: 35.4}, simple: {cdna3: 320, else: 209.2}}
    tree: {ll: {cdna3: 10.5, else: 32.2}, simple: {cdna3: 25, else: 47.6}}
  posting_overhead: {amd: {simple: 6, else: 2}, else: {simple: 3, else: 1}}
  plateau_factor: 1
  base_bandwidth: {cdna2: 161.4, cdna3: 0}
  tree_share: 1
  tree_channel_limit: 0
  share:
    ring: {ll: {cdna3: 0.08, else: 0.15}}
    tree:
      ll: {cdna3: 0.06, else: 0.16}
      simple:
        cdna3: {one-node: 0, two-nodes: 0.11, else: 0.59}
        else: {one-node: 1.61, two-nodes: 1.61, else: 1.08}
  total_limit: 0
  size_factors:
    tree:
      ll:
        cdna3: [0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 1, 1, 1, 1, 1, 0.6, 1, 0.9, 1, 1,
                0.1]
        else:  [0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 1, 0.1, 0.1, 0.2, 0.4, 0.6, 0.5, 0.1]
      simple:
        cdna3: [0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.7,
                1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0.8]
        else:  [1, 1, 1, 1, 1, 1, 1, 1, 0.8, 0.4, 0.3, 0.3, 0.1, 0.1, 1, 1,
                0.7, 0.5, 0.6, 0.5, 0.6, 0.6, 0.5, 0.6, 0.6, 0.6, 0.7]
    ring:
      ll:
        one-node: [1]
        cdna3: [0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 1, 0.2, 1, 0.4, 0.4,
                0.1, 0.2, 0.2, 0.1]
        else:  [0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.2, 0.2, 0.1, 0.3, 0.1,
                0.1, 0.1, 0.2, 0.1]
      simple:
        one-node: [1]
        cdna3: [0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1,
                0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.8, 1]
        else:  [0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 1, 1, 0.8, 0.5, 0.1, 0.7, 0.2,
                0.4, 0.4, 0.6, 0.7, 0.9, 1]
  threads: 256
  shrinks_tree_chunks: true
costs:
  # From the MI300 on, RCCL has twice the channels that are simulated, so each of these counts for two.
  channel_bandwidth: {gpu: {simple: {p2p: {cdna3: 20GB/s}, tree: {cdna3: 20GB/s}}}}
