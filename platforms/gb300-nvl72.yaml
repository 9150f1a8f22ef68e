version: 1
name: gb300-nvl72
description: 1,152 GB300s in 16 NVL72 racks, on InfiniBand XDR rails
nodes:
  count: 288
  ranks_per_node: 4
  nics: 4
  device: gb300
  internal: nvlink5
  domain_size: 18
network:
  link: xdr
  topology: {kind: fat-tree, radix: 144, rails: true}
  routing: static
library: nccl-2.30
