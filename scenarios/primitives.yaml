version: 1
description: Measured primitives, and a program priced from them, on two nodes of three machines
platform: [abci-curves, alaska-ib, alaska-roce]
link_model: primitives
node_count: 2
variants:
  - {name: pair, workload.collective: pingpong, workload.size: [8, 1MiB], ranks: 2}
  - {name: all ranks, workload.collective: allreduce, workload.size: [8, 1MiB]}
  - {name: program, workload.kind: script, workload.script: programs/kmeans.lua}
