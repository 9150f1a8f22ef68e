version: 1
description: Four nodes send to node0, and hold up a message from node5 to node8 if the fabric is lossless
platform:
  extends: teaching
  network: {topology: {kind: fat-tree, leaf_size: 4, oversubscription: 4}}
placement: {hosts: 'node0,node1,node2,node3,node4,node8,node5'}
workload:
  kind: jobs
  jobs:
    - {name: incast, ranks: 5, workload: {collective: gather, algorithm: linear, size: 10MB}}
    - {name: victim, ranks: 2, workload: {collective: gather, algorithm: linear, size: 10MB}}
