version: 1
description: MVAPICH2 on 4 to 32 nodes of Fulhame, from one and two
source: github.com/hpc-uk/archer-benchmarks, commit f644ea4b
platform: measured/fulhame-edr-mvapich/platform.yaml
library: mvapich
logs:
  - {file: measured/fulhame-edr-mvapich/fit.csv, use: fit}
  - {file: measured/fulhame-edr-mvapich/test.csv, iterations: 3}
