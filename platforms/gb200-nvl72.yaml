version: 1
name: gb200-nvl72
description: 1,152 GB200s in 16 NVL72 racks, on InfiniBand NDR rails
nodes:
  count: 288
  ranks_per_node: 4
  nics: 4
  device: gb200
  internal: nvlink5
  domain_size: 18
network:
  link: ndr
  topology: {kind: fat-tree, radix: 64, rails: true}
  routing: static
library: nccl-2.30
