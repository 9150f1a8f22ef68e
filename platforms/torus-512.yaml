version: 1
name: torus-512
description: An 8x8x8 torus of 100 Gb/s links
nodes: {count: 512, device: cpu}
network:
  link: edr
  topology: {kind: torus, dimensions: [8, 8, 8]}
library: mpich-4.1
