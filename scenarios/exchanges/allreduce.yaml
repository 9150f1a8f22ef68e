version: 1
description: Allreduce of gradient buckets, beside the backward pass
source: >-
  The bucket is the default of PyTorch's DistributedDataParallel.
pattern: allreduce
overlap: true
bucket: 25MiB
