version: 1
description: NCCL 2.23, which adds PAT
source: >-
  NVIDIA/nccl v2.23.4-1: src/graph/tuning.cc, search.cc, connect.cc and paths.cc, and src/enqueue.cc.
family: nccl
# Times are in microseconds and bandwidths in GB/s. docs/keys.md says what each constant means.
constants:
  has_algorithm: true
  nvls_across_nodes: true
  ll128_capabilities: [70, 80, 90]
  network_ll128: {grace: false, else: true}
  pxn: {grace: false, else: true}

  speeds:
    one-node:
      volta: [40, 30, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3]
      hopper: [60, 50, 40, 30, 24, 20, 15, 12, 11, 6, 3]
    else:
      volta: [48, 30, 28, 24, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3, 2.4, 1.2, 0.24, 0.12]
      hopper: [48, 45, 42, 40, 30, 24, 22, 20, 17.5, 15, 12, 6, 3, 2.4, 1.2, 0.24, 0.12]
  # A GH200 has a CPU for each GPU. Two Blackwell GPUs share one, and a ring can stay under it.
  crossing_speed: {grace: {hopper: 6, blackwell: 0}}
  splits_fast_channels: true
  plain_tree: {hopper: true}
  max_channels: 32
  doubles_few_channels: {hopper: true}
  keeps_node_channels: false
  nvls_channels: 16
  matches_nvls_channels: true

  base_latency:
    ring: {ll: 6.6, ll128: 14, simple: 8.4}
    tree: {ll: 6.8, ll128: 14, simple: 8.4}
    pat: 8
  internal_hop:
    pcie:
      ring: {ll: 1, ll128: 2.5, simple: 5.7}
      tree: {ll: 1, ll128: 1.9, simple: 4}
      collnet: 2.8
    else:
      ring: {ll: 0.6, ll128: 1.9, simple: 3.4}
      tree: {ll: 0.6, ll128: 1.25, simple: 4}
      collnet: 2.8
      nvls: 25
      nvls-tree: 25
  network_hop:
    ring: {ll: 2.7, ll128: 4, simple: 14}
    tree: {ll: 5, ll128: 8.5, simple: 14}
    collnet: 30
    nvls: 18
    nvls-tree: 14
  posting_overhead: {amd: {simple: 6, else: 2}, else: {simple: 3, else: 1}}
  plateau_factor: {volta: 1.9, ampere: 1.4}
  plateau_bytes: 64

  tree_share: 0.92
  tree_channel_limit:
    volta: {one-node: 26.5, two-nodes: 18.5, else: 10}
    ampere: {one-node: 24, two-nodes: 23.6, else: 17.8}
    hopper: {one-node: 38.7, two-nodes: 41.4, else: 36}
  share:
    ring: {ll: 0.5, ll128: 0.92}
    tree: {ll: 0.26316, ll128: {one-node: 0.77778, else: 0.9375}}
    nvls: 0.83333
    nvls-tree: 0.83333
    pat: 0.85
    else: 1
  channel_limit:
    ring: {ll128: {volta: 20, hopper: 36.7}}
    tree: {ll128: {volta: 20, hopper: {one-node: 36.7, two-nodes: 36.7, else: 29}}}
  total_limit:
    ll:
      one-node: {volta: 39, ampere: 87.7, hopper: 141}
      two-nodes: {amd: 22.5, else: 39}
      else: {amd: 19, else: 20.4}
  plain_tree_share: 0.85
  size_factors:
    tree:
      ll: [1, 1, 1, 1, 0.9, 0.8, 0.7, 0.7, 0.7, 0.7, 0.6, 0.5, 0.4, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
      ll128: [1, 1, 1, 1, 1, 0.9, 0.8, 0.8, 0.8, 0.7, 0.6, 0.6, 0.6, 0.6, 0.6, 0.6, 0.8, 0.9, 0.9, 0.9, 0.9, 1]
      simple: [0.9, 0.9, 0.9, 0.9, 0.9, 0.9, 0.9, 0.8, 0.7, 0.6, 0.6, 0.5, 0.5, 0.5, 0.5, 0.6, 0.7, 0.8, 0.7, 0.7,
               0.8, 0.9, 0.9, 1]

  threads: {ll128: 640, else: 512}
  thread_bytes: {simple: {collnet: 512, else: 64}, else: 8}
  least_traffic: 16384
  pat_step: 2.8

# What the simulation charges where neither the platform nor the typical costs give a figure. These
# are estimates from this release's tuning table, and serve every release. A hop between nodes leaves
# out 1 us for the link, whose own latency is added. Without a GPU, no thread block limits a channel.
costs:
  launch:
    ring: {ll: 6.6us, ll128: 14us, simple: 8.4us}
    tree: {ll: 6.8us, ll128: 14us, simple: 8.4us}
    nvls: 21us
    nvls-tree: 21us
    else: 8us
  internal_latency:
    ring:
      pcie: {ll: 1us, ll128: 2.5us, simple: 5.7us}
      else: {ll: 0.6us, ll128: 1.9us, simple: 3.4us}
    tree:
      pcie: {ll: 1us, ll128: 1.9us, simple: 4us}
      else: {ll: 0.6us, ll128: 1.25us, simple: 4us}
    collnet: 2.8us
    nvls: 1us
    nvls-tree: 1us
    else: 3.4us
  # LL's limits are those of a whole node over its channels. The other protocols start from the
  # limit of a searched channel under LL128, of which a block that also receives gets half.
  channel_bandwidth:
    gpu:
      ll: {volta: 3.25GB/s, ampere: 3.65GB/s, hopper: 5.9GB/s, blackwell: 8.8GB/s}
      ll128: {volta: 10GB/s, hopper: 18.3GB/s, blackwell: 20GB/s}
      simple:
        p2p: {volta: 10GB/s, hopper: 18.3GB/s, blackwell: 20GB/s}
        tree: {volta: 10GB/s, hopper: 18.3GB/s, blackwell: 20GB/s}
        collnet: {volta: 20GB/s, hopper: 36.7GB/s, blackwell: 40GB/s}
        pat: {volta: 20GB/s, hopper: 36.7GB/s, blackwell: 40GB/s}
        ring: {volta: 20GB/s, hopper: 36.7GB/s, blackwell: 40GB/s}
  # Release 2.28's efficiencies of NVLS.
  internal_efficiency: {nvls: {hopper: 85%, blackwell: 74%}, nvls-tree: {hopper: 85%, blackwell: 74%}}
  copy_bandwidth:
    gpu:
      ring: {volta: 20GB/s, hopper: 36.7GB/s, blackwell: 40GB/s}
      nvls-tree: {hopper: 15.4GB/s, blackwell: 12.8GB/s} # release 2.28's limits on two nodes, over the channels
      else: {volta: 10GB/s, hopper: 18.3GB/s, blackwell: 20GB/s}
  network_latency:
    ring: {ll: {lone-gpu: 4us, else: 1.7us}, ll128: {lone-gpu: 7.5us, else: 3us}, simple: 13us}
    tree: {ll: 4us, ll128: 7.5us, simple: 13us}
    collnet: 29us
    nvls: 17us
    pat: 7us
    else: 13us
  # NCCL_P2P_PER_CHANNEL_NET_BW of release 2.29.
  network_channel_bandwidth: {gpu: {p2p: 14GB/s}}
  message_overhead: {gpu: {simple: 3us, else: 1us}}
