version: 1
description: Allreduce and barrier on 4 to 32 AWS hpc7g nodes, from point-to-point alone
source: github.com/converged-computing/flux-usernetes, commit 83103061
platform: {extends: measured/aws-hpc7g-efa/platform.yaml, network: {link: {preset: efa, bandwidth: 200Gb/s}}}
logs:
  - {file: measured/aws-hpc7g-efa/fit.csv, use: fit}
  - {file: measured/aws-hpc7g-efa/test.csv, iterations: 3}
