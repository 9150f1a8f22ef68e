version: 1
description: A solver beside a job that keeps exchanging data, on a tapered fabric, side by side or with their nodes mixed
platform:
  extends: edr-64
  network: {routing: adaptive, topology: {kind: fat-tree, leaf_size: 16, oversubscription: 4}}
ranks_per_node: 1
workload:
  kind: jobs
  jobs:
    - {name: solver, ranks: 16, workload: {collective: alltoall, size: 1MiB}}
    - {name: shuffle, ranks: 16, background: true, workload: {collective: alltoall, size: 256KiB}}
vary:
  allocation: [block, interleaved]
