version: 1
name: abci-v100
description: ABCI's V100 nodes. Its switches are not documented, so one stands for them.
source: aistabci/abci-docs, en/docs/system-overview.md
nodes: {count: 32, ranks_per_node: 4, nics: 2, device: v100, internal: nvlink2, internal_topology: mesh}
network: {link: edr}
library: nccl-2.8
libraries:
  openmpi-4.0: {nodes: {striping: all}} # UCX divides a large message over two NICs
