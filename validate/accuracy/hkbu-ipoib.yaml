version: 1
description: Training on 2 to 8 nodes of RTX 2080 Ti over IPoIB
source: github.com/HKBU-HPML/ddl-benchmarks, commit 30de09bc; github.com/dexhunter/allreduce-experiments, commit b49158f0
platform: {extends: hkbu-2080ti.yaml, network: {link: edr, transport: ipoib}}
logs:
  - {file: converted/hkbu/ipoib.csv, library: nccl-2.4}
