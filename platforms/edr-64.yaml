version: 1
name: edr-64
description: A CPU cluster on one InfiniBand EDR director switch
nodes:
  count: 64
  ranks_per_node: 4
  internal: shm
  device: cpu
network:
  link: edr
  topology: {kind: switch}
library: openmpi-4.1
