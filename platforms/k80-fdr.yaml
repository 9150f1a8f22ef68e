version: 1
name: k80-fdr
description: Sixteen nodes of K80s on InfiniBand FDR, without GPUDirect
nodes:
  count: 16
  ranks_per_node: 2
  device: k80
  internal: pcie3
  pcie: pcie3
  gpudirect: false
network:
  link: fdr
library: openmpi-4.0
