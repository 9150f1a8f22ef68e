version: 1
description: NCCL 2.4, which chooses by thresholds
source: NVIDIA/nccl v2.4.8-1, src/graph and src/enqueue.cc, where they differ from the preset.
preset: nccl-2.5
constants:
  ll128_capabilities: []
  chooses_by_thresholds: true
