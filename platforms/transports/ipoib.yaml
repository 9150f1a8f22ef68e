version: 1
description: TCP over IP over InfiniBand, in datagram mode
source: >-
  The 4-byte IPoIB header and the usual link MTU: Linux, Documentation/infiniband/ipoib.rst. The
  8-byte DETH: UCX, src/uct/ib/base/ib_device.h. The costs are estimates.
preset: tcp
family: infiniband
mtu: 2048
headers: 56 # IPoIB 4, and TCP's 52
packet_overhead: 8
overhead_per_byte: 0.4ns # estimate: smaller packets than Ethernet's offloads give
