version: 1
name: b300-xdr
description: 1,024 B300s, eight to a node, on InfiniBand XDR rails
nodes:
  count: 128
  ranks_per_node: 8
  nics: 8
  device: b300
  internal: nvlink5
network:
  link: xdr
  topology: {kind: fat-tree, radix: 144, rails: true}
  routing: static
library: nccl-2.30
