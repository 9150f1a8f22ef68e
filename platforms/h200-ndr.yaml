version: 1
name: h200-ndr
description: 1,024 H200s, eight to a node, on InfiniBand NDR rails
nodes:
  count: 128
  ranks_per_node: 8
  nics: 8
  device: h200
  internal: nvlink4
network:
  link: ndr
  topology: {kind: fat-tree, leaf_size: 32, rails: true}
  routing: static
library: nccl-2.23
