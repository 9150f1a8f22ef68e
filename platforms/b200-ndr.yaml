version: 1
name: b200-ndr
description: 1,024 B200s, eight to a node, on InfiniBand NDR rails
nodes:
  count: 128
  ranks_per_node: 8
  nics: 8
  device: b200
  internal: nvlink5
network:
  link: ndr
  topology: {kind: fat-tree, radix: 64, rails: true}
  routing: static
library: nccl-2.30
