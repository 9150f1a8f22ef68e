version: 1
description: Training on 2 to 8 nodes of RTX 2080 Ti over 10 Gb/s Ethernet
source: github.com/HKBU-HPML/ddl-benchmarks, commit 30de09bc; github.com/dexhunter/allreduce-experiments, commit b49158f0
platform: {extends: hkbu-2080ti.yaml, network: {link: eth-10}}
logs:
  - {file: measured/hkbu-2080ti-ib-vs-10gbe/nccl/n08_g4/10g-stepexp2-2.txt, sizes: 1KiB..128MiB, use: fit}
  - {file: converted/hkbu/10gbe.csv, library: nccl-2.4}
