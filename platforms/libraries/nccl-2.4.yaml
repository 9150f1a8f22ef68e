version: 1
description: NCCL 2.4, which chooses by thresholds
source: NVIDIA/nccl v2.4.8-1, src/init.cc and src/enqueue.cc, where it differs from the preset.
preset: nccl-2.5
terms:
  has_ll128: 0
  ring_rate: if(nvlink, 5000 most_channels, 5000)
  tree_rate: if(nvlink, 3/4 (1 + (N == 2)), 2/3) ring_rate
  saved: 6(P - 1) - 15 log2(N) - 4(floor(P/N) - 1)
  wants_tree: >-
    N > 1 and saved > 0 and
    (tree_rate > ring_rate or total <= saved ring_rate tree_rate/(ring_rate - tree_rate))
  ll_up_to: {ring: most_channels 256 * 8 P, else: most_channels 256 * 32}
  wrong_algorithm: {tree: not wants_tree, allreduce: wants_tree, else: 0}
  wrong_protocol: {ll: total > ll_up_to, else: total <= ll_up_to}
  time: 2 wrong_algorithm + wrong_protocol
