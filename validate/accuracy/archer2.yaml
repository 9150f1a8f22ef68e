version: 1
description: MPI on 4 to 16 full nodes of ARCHER2, from one and two
source: github.com/hpc-uk/archer-benchmarks, commit f644ea4b
platform: measured/archer2-slingshot/platform.yaml
library: cray-mpich
logs:
  - {file: measured/archer2-slingshot/fit.csv, use: fit}
  - {file: measured/archer2-slingshot/test.csv, iterations: 3}
