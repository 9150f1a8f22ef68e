version: 1
description: Five collectives on ten nodes of eight H100, from one and two
source: github.com/xxrjun/nccl-tests-cluster, commit 455de4f8
platform: measured/h100-10node/platform.yaml
library: nccl-2.29
logs:
  - {file: measured/h100-10node/fit.csv, use: fit}
  - {file: measured/h100-10node/test.csv}
