version: 1
description: NCCL allreduce on 128 to 512 nodes of Alps, from one and two
source: github.com/boeschf/nccl-benchmark-on-alps-2025, commit 897cff44
platform: measured/alps-gh200-large/platform.yaml
logs:
  - {file: measured/alps-gh200-large/fit.csv, use: fit}
  - {file: measured/alps-gh200-large/test.csv}
