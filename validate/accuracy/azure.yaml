version: 1
description: Fixed schedules on 4 to 16 Azure HC44rs machines, from Netgauge on two
source: github.com/DanieleDeSensi/cloud_noise_data, commit 8ecb8213
platform:
  name: azure-hc44rs
  nodes: {count: 16, ranks_per_node: 44, internal: shm}
  network: {link: edr}
  library: openmpi-4.1
logs:
  - {file: measured/azure-hc44rs/netgauge/ng_loggp.out, use: fit}
  - {file: measured/azure-hc44rs/netgauge/ng_one_one_mpi_conc1.cmdout, use: fit}
  - {file: measured/azure-hc44rs/netgauge/ng_one_one_mpi_bidirect_mpi_conc1.cmdout, use: fit}
  # The program sleeps before each barrier, so no repetition bears on the next.
  - {file: converted/azure/schedules.csv, iterations: 1}
