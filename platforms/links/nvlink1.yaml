version: 1
description: NVLink 1, all 4 links of one P100
source: >-
  4 links of 20 GB/s each way: stas00/ml-engineering, network/README.md. The headers give the 18 GB/s
  a link that NCCL takes as usable (src/graph/topo.h). The latency is an estimate.
family: nvlink
bandwidth: 80GB/s
mtu: 256
packet_overhead: 28
latency: 700ns # estimate
