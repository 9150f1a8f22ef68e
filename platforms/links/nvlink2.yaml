version: 1
description: NVLink 2, all 6 links of one V100
source: >-
  6 links of 25 GB/s each way: stas00/ml-engineering, network/README.md. The headers give the 20 GB/s
  a link that NCCL takes as usable (src/graph/topo.h). The latency is an estimate.
family: nvlink
bandwidth: 150GB/s
mtu: 256
packet_overhead: 64
latency: 700ns # estimate
