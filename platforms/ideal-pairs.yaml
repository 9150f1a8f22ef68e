version: 1
name: ideal-pairs
description: The ideal link between nodes of two ranks, each with a NIC, and the same link inside
extends: ideal
nodes:
  ranks_per_node: 2
  nics: 2
  internal: {bandwidth: 400Gb/s, latency: 1us}
