version: 1
name: ethernet-32
description: A commodity CPU cluster on 25 Gb/s Ethernet with TCP
nodes:
  count: 32
  ranks_per_node: 16
  internal: shm
  memory_bandwidth: 60GB/s # estimate
  device: cpu
network:
  link: eth-25
  topology: {kind: fat-tree, leaf_size: 16, oversubscription: 2, uplink: eth-100}
  routing: ecmp
library: openmpi-4.1
