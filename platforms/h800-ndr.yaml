version: 1
name: h800-ndr
description: 1,024 H800s, eight to a node, on InfiniBand NDR rails
nodes:
  count: 128
  ranks_per_node: 8
  nics: 8
  device: h800
  internal: nvlink4-h800
network:
  link: ndr
  topology: {kind: fat-tree, radix: 64, rails: true}
  routing: static
library: nccl-2.23
