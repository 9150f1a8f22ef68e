version: 1
description: Allreduce and all-to-all on two nodes of CSD3 over InfiniBand, from point-to-point and the allgather
source: github.com/stackhpc/hpc-tests, commit f735aa2f
platform: measured/csd3-ib/platform.yaml
logs:
  - {file: measured/csd3-ib/fit.csv, use: fit}
  - {file: measured/csd3-ib/test.csv, iterations: 3}
