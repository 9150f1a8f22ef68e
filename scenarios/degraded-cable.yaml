version: 1
description: What one slow cable, one dead spine or one slow rank costs an allreduce
platform: hdr-256
ranks_per_node: 1
workload:
  kind: collective
  collective: allreduce
  algorithm: rabenseifner
  size: 64MiB
variants:
  - {name: healthy}
  - {name: one uplink at 25%, faults: [{link: [leaf0, spine0], cables: 1, speed: 25%}]}
  - {name: one spine failed, faults: [{switch: spine0, failed: true}]}
  - {name: one rank at half speed, faults: [{rank: 17, slowdown: 2}]}
vary:
  network.routing: [static, adaptive]
