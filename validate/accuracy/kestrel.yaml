version: 1
description: NCCL on 16 nodes of Kestrel, from presets
source: github.com/NREL/ESIFHPC4, commit 79a1402b
platform: measured/kestrel-h100-slingshot/platform.yaml
logs:
  - {file: measured/kestrel-h100-slingshot/test.csv}
