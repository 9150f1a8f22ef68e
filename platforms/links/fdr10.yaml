version: 1
description: InfiniBand FDR10, 4 lanes
source: >-
  Data rate and header sizes: UCX (src/uct/ib/base/ib_iface.c and ib_device.h). The figures
  marked below are estimates for MPI over verbs; measure your own.
family: infiniband
bandwidth: 40Gb/s
mtu: 4096
packet_overhead: 26 # LRH 8, BTH 12, ICRC 4, VCRC 2
latency: 500ns # estimate
hop_latency: 200ns # estimate
overhead: 200ns # estimate
gap: 30ns # estimate
eager_limit: 12KiB # Open MPI's for verbs; UCX computes its own
protocol: read
