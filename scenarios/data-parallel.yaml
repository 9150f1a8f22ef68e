version: 1
description: What RDMA or a faster link buys ResNet-50 and BERT-Large on 64 GPUs
platform: a100-hdr
ranks: 64
workload: {kind: training, model: [resnet50, bert-large], batch: 32, precision: fp16, exchange: ddp}
variants:
  - {name: 25G TCP, nodes.nics: 1, network: {link: eth-25, topology: switch}}
  - {name: 100G TCP, nodes.nics: 1, network: {link: eth-100, topology: switch}}
  - {name: 100G RDMA, nodes.nics: 1, network: {link: roce-100, topology: switch}}
  - {name: 8 x 200G RDMA}
