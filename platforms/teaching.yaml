version: 1
name: teaching
description: Sixteen nodes on a small 2:1 tree, with round numbers
nodes: {count: 16}
network:
  link: {bandwidth: 1GB/s, latency: 10us}
  topology: {kind: fat-tree, leaf_size: 4, oversubscription: 2}
  routing: adaptive
