version: 1
description: A Jacobi stencil at several scales
platform: edr-64
ranks: [4, 16, 64]
workload:
  kind: script
  script: programs/jacobi.lua
  params: {n: 8192, steps: 50}
