version: 1
description: NCCL on one and two racks of GB300, from one and two hosts
source: github.com/oracle-quickstart/oci-gpu-quickstarts, commit 6a0abdc7
platform:
  name: oci-gb300
  # The runs used 16 hosts of each rack.
  nodes: {count: 32, ranks_per_node: 4, nics: 8, device: gb300, internal: nvlink5, domain_size: 16}
  network: {link: roce-400}
  library: nccl-2.28
library: nccl-2.28
logs:
  - {file: measured/oci-gb300/fit.csv, use: fit}
  - {file: measured/oci-gb300/test.csv}
