version: 1
description: Parameter servers on 4 nodes, from runs on one GPU and Inception's on all
source: github.com/horovod/horovod, commit f7eb2177
platform: {extends: uber-pascal.yaml, network: {link: eth-25}}
logs: [converted/uber/25gbe-grpc.csv]
