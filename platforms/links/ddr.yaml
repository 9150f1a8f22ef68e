version: 1
description: InfiniBand DDR, 4 lanes
source: >-
  Data rate and header sizes: UCX (src/uct/ib/base/ib_iface.c and ib_device.h). The figures
  marked below are estimates for MPI over verbs; measure your own.
family: infiniband
bandwidth: 16Gb/s
mtu: 2048
packet_overhead: 26 # LRH 8, BTH 12, ICRC 4, VCRC 2
latency: 1500ns # estimate
hop_latency: 140ns # estimate
overhead: 400ns # estimate
gap: 250ns # estimate
eager_limit: 12KiB # Open MPI's for verbs; UCX computes its own
protocol: read
