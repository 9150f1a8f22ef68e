version: 1
description: How much of a transfer each RDMA protocol hides behind computation
# Both ranks compute for `lead`, post a 1 MiB transfer, compute again and wait. A rank that computes
# answers no handshake unless progress is asynchronous. Gravel's receiver-initiated write, with its
# registration and handshake issued before the data is ready, needs no answer at all.
platform:
  name: gravel
  nodes: {count: 2}
  network:
    link:
      preset: edr
      registration: {fixed: 2us, per_byte: 0.005ns} # estimates, for huge pages
workload:
  kind: overlap
  size: 1MiB
  lead: 50us
  compute: 200us
variants:
  - {name: eager, network.link.protocol: eager}
  - {name: write, network.link.protocol: write}
  - {name: read, network.link.protocol: read}
  - {name: receiver-write, network.link.protocol: receiver-write}
  - {name: receiver-write issued early, network.link.protocol: receiver-write, workload.early: both}
vary:
  network.link.async_progress: [false, true]
