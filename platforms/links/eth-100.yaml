version: 1
description: 100 Gb/s Ethernet, with TCP
source: >-
  Headers: the size of the Ethernet frame. The eager limit is that of Open MPI 4.1's TCP transport.
  Hop latency: Mellanox's figure for its Spectrum switch. The latency is an estimate.
family: ethernet
transport: tcp
bandwidth: 100Gb/s
mtu: 1500
packet_overhead: 38 # Ethernet 14, FCS 4, preamble 8, gap 12
latency: 1us # estimate
hop_latency: 300ns
eager_limit: 64KiB
protocol: write
