version: 1
description: NCCL 2.30
source: NVIDIA/nccl v2.30.7-1, src/graph and src/enqueue.cc, where they differ from the preset.
preset: nccl-2.29
constants:
  speeds:
    else:
      blackwell: [96, 86, 80, 48, 45.1, 42, 40, 30, 24, 22, 20, 17.5, 15, 12, 6, 3, 2.4, 1.2, 0.24, 0.12]
  channel_limit: {nvls-tree: {blackwell: {else: 80}}}
