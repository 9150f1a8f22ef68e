version: 1
name: uber-pascal
description: Nodes of four Pascal GPUs, taken to be P100s on PCIe. The switch is not documented.
source: github.com/horovod/horovod, commit f7eb2177
nodes: {count: 16, ranks_per_node: 4, device: p100, internal: pcie3, pcie: pcie3, gpudirect: false}
network: {link: eth-40}
library: nccl-2.4
