version: 1
description: A 3-D FFT that transposes within rows and columns of ranks
platform: edr-64
ranks: [4, 16, 64]
workload:
  kind: script
  script: programs/fft.lua
  params: {n: 512}
