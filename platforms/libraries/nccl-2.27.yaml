version: 1
description: NCCL 2.27, which adds LL128 through Grace
source: NVIDIA/nccl v2.27.7-1, src/graph and src/enqueue.cc, where they differ from the preset.
preset: nccl-2.26
constants:
  ll128_capabilities: any
  network_ll128: true
  speeds:
    one-node: {blackwell: [90, 80, 70, 60, 50, 40, 30, 24, 20, 19, 18]}
    else:
      blackwell: [96, 48, 45.1, 42, 40, 30, 24, 22, 20, 17.5, 15, 12, 6, 3, 2.4, 1.2, 0.24, 0.12]
  nvls_channels: {blackwell: {one-node: 24}}
