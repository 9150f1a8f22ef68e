version: 1
description: NCCL allreduce on 4 to 32 nodes of ABCI, from one and two
source: github.com/aistabci/abci2.0benchmark, commit f0aa27f2
platform: abci-v100.yaml
library: nccl-2.8
logs:
  - {file: measured/abci-v100-edr/osu-pt2pt/*_cpu_pairs1.txt, library: openmpi-4.0, ranks: 2, use: fit}
  - {file: measured/abci-v100-edr/osu-pt2pt/bandwidth_cpu_pairs4.txt, library: openmpi-4.0, use: fit}
  - {file: measured/abci-v100-edr/nccl/allreduce_n01_g4.txt, use: fit}
  - {file: measured/abci-v100-edr/nccl/allreduce_n02_g4.txt, use: fit}
  - {file: measured/abci-v100-edr/nccl/allreduce_n04_g4.txt}
  - {file: measured/abci-v100-edr/nccl/allreduce_n08_g4.txt}
  - {file: measured/abci-v100-edr/nccl/allreduce_n16_g4.txt}
  - {file: measured/abci-v100-edr/nccl/allreduce_n32_g4.txt}
