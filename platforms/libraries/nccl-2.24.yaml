version: 1
description: NCCL 2.24
source: NVIDIA/nccl v2.24.3-1, src/graph and src/enqueue.cc, where they differ from the preset.
preset: nccl-2.23
constants:
  share: {pat: 0.75}
