version: 1
description: NCCL 2.26, whose PAT runs 16 steps at once
source: NVIDIA/nccl v2.26.6-1, src/graph and src/enqueue.cc, where they differ from the preset.
preset: nccl-2.25
constants:
  least_traffic: {ll: 4096}
  pat_step: 0.175
