version: 1
description: RoCEv2 on 100 Gb/s Ethernet
source: >-
  Headers: the sizes of the RoCEv2 and Ethernet frames. Hop latency: Mellanox's figure for its
  Spectrum switch. The figures marked below are estimates; measure your own.
family: ethernet
bandwidth: 100Gb/s
mtu: 4096
packet_overhead: 82 # Ethernet 14, FCS 4, preamble 8, gap 12, and the RDMA headers
rdma_headers: 44 # IPv4 20, UDP 8, BTH 12, ICRC 4
latency: 1us # estimate
hop_latency: 300ns
overhead: 150ns # estimate
gap: 10ns # estimate
eager_limit: 12KiB # Open MPI's for verbs; UCX computes its own
protocol: read
