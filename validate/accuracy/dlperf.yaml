version: 1
description: Training on 2 and 4 nodes of eight V100, from runs on one
source: github.com/Oneflow-Inc/DLPerf, commit c89430ba
platform:
  name: dlperf-v100
  nodes: {count: 4, ranks_per_node: 8, device: v100, internal: nvlink2, internal_topology: mesh, pcie: pcie3}
  network: {link: edr}
  library: nccl-2.6
logs: [converted/dlperf/runs.csv]
