version: 1
description: PyTorch's DistributedDataParallel
source: >-
  As allreduce.
preset: allreduce
same_as: allreduce
