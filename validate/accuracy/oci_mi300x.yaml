version: 1
description: RCCL allreduce on one and two nodes of MI300X, from presets
source: github.com/oracle-quickstart/oci-gpu-quickstarts, commit 6a0abdc7
platform:
  name: oci-mi300x
  nodes: {count: 2, ranks_per_node: 8, nics: 8, device: mi300x, internal: xgmi, internal_topology: mesh}
  network: {link: roce-400}
  library: rccl
library: rccl
logs:
  - {file: measured/oci-mi300x/test.csv}
