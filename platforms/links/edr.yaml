version: 1
description: InfiniBand EDR, 4 lanes
source: >-
  Data rate and header sizes: UCX (src/uct/ib/base/ib_iface.c and ib_device.h). The figures
  marked below are estimates for MPI over verbs; measure your own.
family: infiniband
bandwidth: 100Gb/s
mtu: 4096
packet_overhead: 26 # LRH 8, BTH 12, ICRC 4, VCRC 2
latency: 500ns # estimate
hop_latency: 90ns # estimate
overhead: 150ns # estimate
gap: 7ns # estimate
eager_limit: 12KiB # Open MPI's for verbs; UCX computes its own
protocol: read
