version: 1
description: HGX nodes of B200 or NVL72 racks of GB200, to train GPT-3 on 576 GPUs?
workload:
  kind: training
  model: gpt3-175b
  global_batch: 288
  tensor_parallel: 8
  pipeline_parallel: 4
  sequence_parallel: true
  zero: 1
# In a rack, the exchange of gradients shares NVLink with tensor parallelism. To simulate the two
# together, for the last percent, would take an hour.
tolerance: 10%
# Every price is made up. A node's has its GPUs, and a domain's is that of a rack with its NVSwitches.
variants:
  - name: 72 HGX nodes
    platform: {extends: b200-ndr, nodes: {count: 72}}
    prices: {preset: example-ndr, node: 360000}
  - name: 72 HGX nodes, tapered 3:1
    platform: {extends: b200-ndr, nodes: {count: 72}, network: {topology: {oversubscription: 3}}}
    prices: {preset: example-ndr, node: 360000}
  - name: 8 NVL72 racks
    platform: {extends: gb200-nvl72, nodes: {count: 144}}
    prices: {preset: example-ndr, node: 180000, domain: 300000}
  - name: 8 NVL72 racks, tapered 3:1
    platform: {extends: gb200-nvl72, nodes: {count: 144}, network: {topology: {oversubscription: 3}}}
    prices: {preset: example-ndr, node: 180000, domain: 300000}
target: {tokens_per_s: 400000}
