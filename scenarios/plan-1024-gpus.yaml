version: 1
description: 2:1 tapered NDR or full-bisection RoCE, to train GPT-3 on 1,024 H100s?
platform:
  extends: h100-ndr
  name: 1,024 H100s
  network: {topology: {radix: 64}}
workload:
  kind: training
  model: gpt3-175b
  global_batch: 384
  tensor_parallel: 8
  pipeline_parallel: 16
  interleave: 3
  sequence_parallel: true
  zero: 1
# A scheduler gives a job whichever nodes are free, so its traffic crosses the spines.
placement: random
repeat: 3
# The prices are examples, and leave out the nodes, which are the same in both.
variants:
  - name: NDR tapered 2:1
    network.topology.oversubscription: 2
    prices: example-ndr
  - name: NDR tapered 2:1, adaptive routes
    network.topology.oversubscription: 2
    network.routing: adaptive
    prices: example-ndr
  - name: RoCE full bisection
    network: {link: roce-400, routing: ecmp}
    prices: example-roce-400
target: {time: 2.3s}
