version: 1
description: Conjugate gradients, whose allgather ends their scaling
platform: edr-64
ranks: [4, 16, 64]
workload:
  kind: script
  script: programs/cg.lua
  params: {n: 1000000, iterations: 25}
