version: 1
name: gh200-slingshot
description: 1,024 GH200s, four to a node, on a Slingshot dragonfly
nodes:
  count: 256
  ranks_per_node: 4
  nics: 4
  device: gh200
  internal: nvlink4
  internal_topology: mesh
network:
  link: slingshot-11
  topology: {kind: dragonfly, leaf_size: 16, switches_per_group: 16, global_links: 9, global_latency: 100ns}
  routing: adaptive
library: nccl-2.23
