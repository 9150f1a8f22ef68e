version: 1
description: NCCL 2.29
source: NVIDIA/nccl v2.29.7-1, src/graph and src/enqueue.cc, where they differ from the preset.
preset: nccl-2.28
constants:
  speeds:
    one-node: {blackwell: [90, 80, 70, 60, 50, 45, 40, 30, 24, 20, 19, 18]}
    else:
      blackwell: [96, 80, 48, 45.1, 42, 40, 30, 24, 22, 20, 17.5, 15, 12, 6, 3, 2.4, 1.2, 0.24, 0.12]
  network_hop: {nvls-tree: 20.9}
  channel_limit: {ring: {ll128: {blackwell: 40}}}
  size_factors:
    nvls-tree:
      blackwell:
        grace: [1]
        else: [0.9, 0.9, 0.9, 0.9, 0.9, 0.9, 0.9, 0.8, 0.7, 0.6, 0.6, 0.5, 0.5, 0.5, 0.5, 0.6, 0.7, 0.8, 0.7, 0.7,
               0.8, 0.9, 0.9, 0.9, 1]
  least_traffic: {ll: 8192, else: 32768}
  peer_channel_speed: 14
