version: 1
name: hdr-256
description: A CPU cluster on a non-blocking InfiniBand HDR fat tree
nodes:
  count: 256
  ranks_per_node: 32
  internal: shm
  device: cpu
network:
  link: hdr
  topology: {kind: fat-tree, radix: 40}
library: openmpi-4.1
