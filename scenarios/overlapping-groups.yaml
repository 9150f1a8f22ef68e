version: 1
description: A gradient allreduce on each rail hides behind computation and an allgather in each node
platform: h100-ndr
ranks: 64
variants:
  - name: blocking
    workload:
      kind: calls
      calls:
        - &gradients {collective: allreduce, size: 256MiB, group: {stride: 8}}
        - &work {compute: 5ms}
        - &activations {collective: allgather, size: 8MiB, group: {size: 8}}
  - name: overlapped
    workload:
      kind: calls
      calls:
        - {<<: *gradients, blocking: false}
        - *work
        - *activations
