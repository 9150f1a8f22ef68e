version: 1
name: hkbu-2080ti
description: Sixteen nodes of four RTX 2080 Ti, without GPUDirect. The switch is not documented.
source: The NCCL logs of github.com/dexhunter/allreduce-experiments
nodes: {count: 16, ranks_per_node: 4, device: rtx-2080ti, internal: pcie3, pcie: pcie3, gpudirect: false}
network: {link: edr}
library: nccl-2.6
