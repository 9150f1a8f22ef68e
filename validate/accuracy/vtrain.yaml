version: 1
description: Megatron-DeepSpeed on 64 to 512 A100, from small models on one node
source: github.com/VIA-Research/vTrain, commit f8dda847. It gives 800 Gb/s a node, taken as four HDR NICs.
platform:
  name: vtrain-a100
  nodes: {count: 64, ranks_per_node: 8, nics: 4, device: a100, internal: nvlink3, pcie: pcie4}
  network: {link: hdr}
  library: nccl-2.12
logs: [converted/vtrain/runs.csv]
