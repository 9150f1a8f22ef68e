version: 1
description: AWS Elastic Fabric Adapter, one device of 100 Gb/s; mostly estimates
source: >-
  Rate: that of each device of a P4d or P5 instance; set `bandwidth` for the 200 and 400 Gb/s of
  later ones. Eager limit and handshake: the defaults of libfabric's efa provider. Latency: users
  report 10 to 15 us from osu_latency on hpc6a and c5n instances. The figures marked below are
  estimates; measure your own.
family: ethernet
bandwidth: 100Gb/s
mtu: 8192 # estimate; fi_efa(7) gives about 8 KiB
packet_overhead: 102 # estimate: Ethernet 38, and rdma_headers
rdma_headers: 64 # estimate for IP, UDP and SRD
latency: 12us # estimate
hop_latency: 500ns # estimate
overhead: 400ns # estimate
gap: 100ns # estimate
eager_limit: 64KiB # FI_EFA_INTER_MAX_MEDIUM_MESSAGE_SIZE
protocol: write # from 1 MiB the provider reads instead, on devices that can
