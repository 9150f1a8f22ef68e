version: 1
description: NCCL on 8 to 540 nodes of Polaris through libfabric, from two
source: github.com/argonne-lcf/alcf-nccl-tests, commit 385be336
platform: measured/polaris-a100-slingshot/platform.yaml
logs:
  - {file: measured/polaris-a100-slingshot/fit.csv, use: fit}
  - {file: measured/polaris-a100-slingshot/test.csv}
