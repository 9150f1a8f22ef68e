version: 1
description: NCCL 2.6, which adds CollNet
source: NVIDIA/nccl v2.6.4-1, src/graph/tuning.cc, where it differs from the preset.
preset: nccl-2.7
terms:
  base: {ring: {ll128: 3.6}}
  nvlink_hop: {ring: {ll: 0.4, ll128: 2.5, simple: 5.7}, tree: {ll: 0.5, ll128: 1.9}}
  tree_network_hop: {ll128: 7.5}
  ring_network_hop: {ll: 0.9, ll128: 2.5, simple: 6.6}
  plateau_factor: 1
  ring_ll_share: 1/4
  ring_ll128_share: 120/128
  tree_found: min(0.9 found, if(N > 2, 80, 110))
  tree_ll_share: 1/3
  tree_ll128_share: 7/9
