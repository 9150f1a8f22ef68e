version: 1
description: All-to-all of 64 ranks on two nodes of AlaSKA over RoCE, from point-to-point and the allgather
source: github.com/stackhpc/hpc-tests, commit f735aa2f
platform:
  name: alaska-roce
  nodes: {count: 2, ranks_per_node: 32, internal: shm, device: cpu}
  network: {link: roce-25}
  library: openmpi-4.0
logs:
  - {file: measured/alaska/roce-gcc9-openmpi4-ucx/rfm_Osu_latency_job.out, use: fit}
  - {file: measured/alaska/roce-gcc9-openmpi4-ucx/rfm_IMB_PingPong_job.out, use: fit}
  - {file: measured/alaska/roce-gcc9-openmpi4-ucx/rfm_Osu_*bw_job.out, use: fit}
  - {file: measured/alaska/roce-gcc9-openmpi4-ucx/rfm_Osu_mbw_mr__*_job.out, use: fit}
  - {file: measured/alaska/roce-gcc9-openmpi4-ucx/rfm_Osu_allgather_job.out, nodes: 2, ranks: 64, use: fit}
  - {file: measured/alaska/roce-gcc9-openmpi4-ucx/rfm_Osu_alltoall_job.out, nodes: 2, ranks: 64, sizes: 64KiB..1MiB}
