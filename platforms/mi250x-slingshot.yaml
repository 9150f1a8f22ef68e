version: 1
name: mi250x-slingshot
description: 1,024 MI250Xs, four packages of two ranks to a node, on a Slingshot dragonfly
nodes:
  count: 256
  ranks_per_node: 8
  nics: 4
  device: mi250x
  internal: xgmi-mi250x
network:
  link: slingshot-11
  topology: {kind: dragonfly, leaf_size: 16, switches_per_group: 16, global_links: 9, global_latency: 100ns}
  routing: adaptive
library: rccl
