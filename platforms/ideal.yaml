version: 1
name: ideal
description: A link with only latency and bandwidth, on which textbook formulas hold
nodes: {count: 1024}
network:
  link: {bandwidth: 400Gb/s, latency: 1us}
  topology: {kind: switch}
