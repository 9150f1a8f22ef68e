version: 1
description: AMD's xGMI, all 7 links of one MI300X
source: >-
  7 links of 64 GB/s each way, one to each other GPU: stas00/ml-engineering, network/README.md. The headers
  give the 48 GB/s a link that RCCL takes as usable (src/graph/topo.h). The latency is an estimate.
family: xgmi
bandwidth: 448GB/s
mtu: 256
packet_overhead: 85
latency: 700ns # estimate
