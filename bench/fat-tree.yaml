version: 1
name: fat-tree
description: The benchmarks' fabric; bench/smpi.sh writes the same one for SMPI
nodes: {count: 1024}
network:
  link: {bandwidth: 400Gb/s, latency: 1us}
  topology: {kind: fat-tree, leaf_size: 32, oversubscription: 2}
  routing: static
  flow_control: fair
