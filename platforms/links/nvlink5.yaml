version: 1
description: NVLink 5, all 18 links of one B200
source: >-
  18 links of 50 GB/s each way: stas00/ml-engineering, network/README.md. The headers give the 40.1 GB/s
  a link that NCCL takes as usable (src/graph/topo.h). The latency is an estimate.
family: nvlink
bandwidth: 900GB/s
mtu: 256
packet_overhead: 63
latency: 700ns # estimate
