version: 1
description: Horovod, which fuses the gradients that come ready in one cycle
source: >-
  The defaults of Horovod 0.19: horovod/common/operations.cc.
preset: allreduce
bucket: 64MiB
cycle: 5ms
