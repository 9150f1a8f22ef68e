version: 1
description: HPE MPT on 4 to 32 full nodes of Cirrus, from one and two
source: github.com/hpc-uk/archer-benchmarks, commit f644ea4b
platform: measured/cirrus-fdr-mpt/platform.yaml
logs:
  - {file: measured/cirrus-fdr-mpt/fit.csv, use: fit}
  - {file: measured/cirrus-fdr-mpt/test.csv, iterations: 3}
