version: 1
description: NCCL allreduce on 12 nodes of eight H100, from presets
source: github.com/coreweave/nccl-tests, commit cb865533
platform: measured/coreweave-h100/platform.yaml
logs:
  - {file: measured/coreweave-h100/test.csv}
