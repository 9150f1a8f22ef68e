version: 1
name: a100-hdr
description: 512 A100s, eight to a node, on InfiniBand HDR rails
nodes:
  count: 64
  ranks_per_node: 8
  nics: 8
  device: a100
  internal: nvlink3
  pcie: pcie4
network:
  link: hdr
  topology: {kind: fat-tree, radix: 40, rails: true}
library: nccl-2.23
