version: 1
description: RCCL on 8 to 64 nodes of LUMI, from one and four
source: github.com/DanieleDeSensi/blink, commit 84316d99
platform:
  name: lumi
  nodes: {count: 64, ranks_per_node: 8, nics: 4, device: mi250x, internal: xgmi-mi250x}
  network: {link: slingshot-11} # one switch stands for the dragonfly
  library: rccl
library: rccl
logs:
  - {file: measured/lumi-mi250x-rccl/fit.csv, use: fit}
  - {file: measured/lumi-mi250x-rccl/test.csv, iterations: 3}
