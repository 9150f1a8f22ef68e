version: 1
description: PCI Express 4.0, 16 lanes
source: >-
  The rate is after 128b/130b encoding. Headers: UCX's model (src/ucs/sys/topo/base/topo.c).
  The latency is an estimate.
family: pcie
bandwidth: 31.5GB/s
mtu: 256
packet_overhead: 30 # 26 a packet, and 16 of flow control for every four
latency: 1us # estimate
