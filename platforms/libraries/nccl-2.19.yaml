version: 1
description: NCCL 2.19 and 2.20
source: NVIDIA/nccl v2.19.4-1, src/graph/tuning.cc, where it differs from the preset.
preset: nccl-2.21
terms:
  nvlink_hop: {nvls: 23, nvls-tree: 23}
  ll_limit: pick(reach, pick(generation, 39, 87.7), 39, 20.4)
  ring_ll_share: {allreduce: 1/4, reduce: 1/4, else: 'if(N > 1, 1/4, 1/3)'}
