version: 1
description: What slack, and sharing a GPU among CPU ranks, cost molecular dynamics
platform: a100-hdr
buffers: host
library: openmpi-4.1
ranks: 32
# The times and the calls are examples for a Lennard-Jones liquid with its forces on the GPU.
workload:
  kind: md
  atoms: 32000000
  steps: 40
  pair_time: 2ns
  neighbour_time: 6ns
  other_time: 17ns
  gpu_calls: 10
  gpu_location: chassis
vary:
  ranks_per_gpu: [1, 2, 4, 8]
  slack: [0, 1us, 10us, 100us, 1ms]
