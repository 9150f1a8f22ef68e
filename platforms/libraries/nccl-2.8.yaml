version: 1
description: NCCL 2.8 and 2.9
source: NVIDIA/nccl v2.8.4-1, src/graph/tuning.cc, where it differs from the preset.
preset: nccl-2.10
terms:
  ring_ll128_limit: {bcast: 18.8, reduce: 12, allgather: 18.3, reduce-scatter: 15.2, else: 16.9}
  tree_ll128_limit: 16.9
  tree_ll128_share: if(N == 1, 7/9, 0.915)
  tree_tenths:
    ll128: pick(octave, 10, 10,10,10,10,10,9,8,8,8,7,6,6,6,5,6,6,7,7,8,9,9,9.2,9.2,10)
