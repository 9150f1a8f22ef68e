version: 1
description: NCCL allreduce on 1, 2 and 20 racks of GB200, from presets
source: github.com/coreweave/nccl-tests, commit cb865533
platform:
  name: coreweave-gb200
  # The NICs and the switches are not documented with the data: these are those of NVIDIA's reference rack.
  nodes: {count: 360, ranks_per_node: 4, nics: 4, device: gb200, internal: nvlink5, domain_size: 18}
  network: {link: ndr}
  library: nccl-2.26
library: nccl-2.26
logs:
  - {file: measured/coreweave-gb200/test.csv}
