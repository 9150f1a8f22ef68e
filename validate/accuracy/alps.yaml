version: 1
description: NCCL allreduce on 4 to 64 nodes of Alps, from one and two, with two network plugins
source: github.com/boeschf/nccl-benchmark-on-alps-2025, commit 897cff44
platform:
  name: alps
  # The links of its dragonfly are not documented with the data, so one switch stands for them.
  nodes: {count: 64, ranks_per_node: 4, nics: 4, device: gh200, internal: nvlink4, internal_topology: mesh}
  network: {link: slingshot-11}
  library: nccl-2.23
library: nccl-2.23
logs:
  - {file: measured/alps-gh200-slingshot/*/allreduce_n0001_g4.txt, use: fit}
  - {file: measured/alps-gh200-slingshot/*/allreduce_n0002_g4.txt, use: fit}
  - {file: measured/alps-gh200-slingshot/*/allreduce_n0004_g4.txt}
  - {file: measured/alps-gh200-slingshot/*/allreduce_n0008_g4.txt}
  - {file: measured/alps-gh200-slingshot/*/allreduce_n0016_g4.txt}
  - {file: measured/alps-gh200-slingshot/*/allreduce_n0032_g4.txt}
  - {file: measured/alps-gh200-slingshot/*/allreduce_n0064_g4.txt}
