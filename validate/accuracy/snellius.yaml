version: 1
description: NCCL allreduce, allgather and all-to-all on four nodes of Snellius, from one and two
source: github.com/tiberiuiancu/Simulon, commit f5775e47
platform:
  name: snellius-h100
  nodes: {count: 4, ranks_per_node: 4, nics: 4, device: h100, internal: nvlink4, internal_topology: mesh}
  network: {link: hdr} # NDR200, which has the same rate
  library: nccl-2.26
logs:
  - {file: converted/snellius/1-node.csv, use: fit}
  - {file: converted/snellius/2-node.csv, use: fit}
  - {file: converted/snellius/4-node.csv}
