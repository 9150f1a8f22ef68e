version: 1
name: mi300x-roce
description: 512 MI300Xs, eight to a node, on 400 Gb/s RoCE rails
nodes:
  count: 64
  ranks_per_node: 8
  nics: 8
  device: mi300x
  internal: xgmi
  internal_topology: mesh
network:
  link: roce-400
  topology: {kind: fat-tree, radix: 64, rails: true}
  routing: adaptive
library: rccl
