version: 1
description: AMD's xGMI, the 3 links by which one die of an MI250X leaves its package
source: >-
  An estimate. The dies are wired unevenly, by links of 50 GB/s each way, and a switch with this rate stands
  for that. The headers give the 36 GB/s a link that RCCL takes as usable (src/graph/topo.h).
preset: xgmi
bandwidth: 150GB/s
packet_overhead: 99
