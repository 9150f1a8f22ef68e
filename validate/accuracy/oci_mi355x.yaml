version: 1
description: RCCL on four nodes of MI355X, from one and two
source: github.com/oracle-quickstart/oci-gpu-quickstarts, commit 6a0abdc7
platform:
  name: oci-mi355x
  nodes: {count: 4, ranks_per_node: 8, nics: 8, device: mi355x, internal: xgmi-mi355x, internal_topology: mesh}
  network: {link: roce-400}
  library: rccl
library: rccl
logs:
  - {file: measured/oci-mi355x-pollara/fit.csv, use: fit}
  - {file: measured/oci-mi355x-pollara/test.csv}
