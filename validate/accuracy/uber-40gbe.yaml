version: 1
description: Parameter servers and Horovod on 16 nodes, from runs on one GPU
source: github.com/horovod/horovod, commit f7eb2177
platform: {extends: uber-pascal.yaml, network: {link: eth-40}}
logs: [converted/uber/40gbe.csv]
