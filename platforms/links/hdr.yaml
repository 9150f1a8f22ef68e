version: 1
description: InfiniBand HDR, 4 lanes
source: >-
  Data rate and header sizes: UCX (src/uct/ib/base/ib_iface.c and ib_device.h). Gap: the 215
  million messages a second of NVIDIA's ConnectX-6 manual. The figures marked below are
  estimates for MPI over verbs; measure your own.
family: infiniband
bandwidth: 200Gb/s
mtu: 4096
packet_overhead: 26 # LRH 8, BTH 12, ICRC 4, VCRC 2
latency: 500ns # estimate
hop_latency: 130ns # estimate
overhead: 150ns # estimate
gap: 5ns
eager_limit: 12KiB # Open MPI's for verbs; UCX computes its own
protocol: read
