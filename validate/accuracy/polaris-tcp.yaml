version: 1
description: NCCL on 8 and 128 nodes of Polaris over sockets, from two
source: github.com/argonne-lcf/alcf-nccl-tests, commit 385be336
platform: measured/polaris-a100-tcp/platform.yaml
logs:
  - {file: measured/polaris-a100-tcp/fit.csv, use: fit}
  - {file: measured/polaris-a100-tcp/test.csv}
