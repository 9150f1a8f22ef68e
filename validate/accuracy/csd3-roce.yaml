version: 1
description: Allreduce and all-to-all on two nodes of CSD3 over RoCE, from point-to-point and the allgather
source: github.com/stackhpc/hpc-tests, commit f735aa2f
platform: measured/csd3-roce/platform.yaml
logs:
  - {file: measured/csd3-roce/fit.csv, use: fit}
  - {file: measured/csd3-roce/test.csv, iterations: 3}
