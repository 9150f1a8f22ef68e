version: 1
description: Hash collisions slow a full-bisection fabric that adaptive routing runs at line rate
# The fabric can carry any permutation. ECMP hashes each connection onto one uplink, so some
# uplinks get two or three while others idle. More connections a pair even the load out.
platform:
  name: roce-128
  nodes: {count: 128}
  network:
    link: roce-400
    topology: {kind: fat-tree, leaf_size: 16}
workload:
  kind: collective
  collective: allreduce
  algorithm: recursive-doubling
  size: 64MiB
variants:
  - {name: adaptive, network.routing: adaptive}
  - {name: ecmp, network.routing: ecmp, repeat: 9}
  - {name: ecmp with 8 connections, network.routing: ecmp, network.connections: 8, repeat: 9}
