version: 1
description: Intel MPI on 4 to 32 full nodes of Cirrus, from one and two
source: github.com/hpc-uk/archer-benchmarks, commit f644ea4b
platform: measured/cirrus-fdr-intelmpi/platform.yaml
library: intelmpi
logs:
  - {file: measured/cirrus-fdr-intelmpi/fit.csv, use: fit}
  - {file: measured/cirrus-fdr-intelmpi/test.csv, iterations: 3}
