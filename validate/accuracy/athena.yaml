version: 1
description: Intel MPI on 4 to 32 full nodes of Athena, from one and two
source: github.com/hpc-uk/archer-benchmarks, commit f644ea4b
platform: measured/athena-edr-intelmpi/platform.yaml
library: intelmpi
logs:
  - {file: measured/athena-edr-intelmpi/fit.csv, use: fit}
  - {file: measured/athena-edr-intelmpi/test.csv, iterations: 3}
