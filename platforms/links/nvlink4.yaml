version: 1
description: NVLink 4, all 18 links of one H100
source: >-
  18 links of 25 GB/s each way: stas00/ml-engineering, network/README.md. The headers give the 20.6 GB/s
  a link that NCCL takes as usable (src/graph/topo.h). The latency is an estimate.
family: nvlink
bandwidth: 450GB/s
mtu: 256
packet_overhead: 55
latency: 700ns # estimate
