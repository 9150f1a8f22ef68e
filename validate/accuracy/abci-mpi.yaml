version: 1
description: MPI allreduce and bcast on 4 to 32 nodes of ABCI, from one and two
source: github.com/aistabci/abci2.0benchmark, commit f0aa27f2
platform: abci-v100.yaml
library: openmpi-4.0
logs:
  - {file: measured/abci-v100-edr/osu-pt2pt/*_cpu_pairs1.txt, ranks: 2, use: fit}
  - {file: measured/abci-v100-edr/osu-pt2pt/bandwidth_cpu_pairs4.txt, use: fit}
  - {file: measured/abci-v100-edr/osu-cpu/*_n01_g4.txt, nodes: 1, ranks: 4, use: fit}
  - {file: measured/abci-v100-edr/osu-cpu/*_n02_g4.txt, nodes: 2, ranks: 8, use: fit}
  - {file: measured/abci-v100-edr/osu-cpu/*_n04_g4.txt, nodes: 4, ranks: 16}
  - {file: measured/abci-v100-edr/osu-cpu/*_n08_g4.txt, nodes: 8, ranks: 32}
  - {file: measured/abci-v100-edr/osu-cpu/*_n16_g4.txt, nodes: 16, ranks: 64}
  - {file: measured/abci-v100-edr/osu-cpu/*_n32_g4.txt, nodes: 32, ranks: 128}
