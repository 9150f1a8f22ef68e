version: 1
description: Open MPI on 4 to 32 nodes of Fulhame, from one and two
source: github.com/hpc-uk/archer-benchmarks, commit f644ea4b
platform: measured/fulhame-edr-openmpi/platform.yaml
logs:
  - {file: measured/fulhame-edr-openmpi/fit.csv, use: fit}
  - {file: measured/fulhame-edr-openmpi/test.csv, iterations: 3}
