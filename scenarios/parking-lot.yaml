version: 1
description: A near sender and four far ones share the port to node0, by flow or, if the fabric is lossless, by input port
platform:
  extends: teaching
  nodes: {ranks_per_node: 2, internal: shm}
  network: {topology: {kind: fat-tree, leaf_size: 4, oversubscription: 4}}
placement: {hosts: 'node0,node1,node0,node4,node5,node6,node7', launcher: slurm}
workload:
  kind: jobs
  jobs:
    - {name: near, ranks: 2, workload: {collective: gather, algorithm: linear, size: 10MB}}
    - {name: far, ranks: 5, workload: {collective: gather, algorithm: linear, size: 10MB}}
