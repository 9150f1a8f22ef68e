version: 1
description: Omni-Path 100
source: The rate is nominal; every other figure is an estimate.
family: omni-path
bandwidth: 100Gb/s
mtu: 8192 # estimate
packet_overhead: 64 # estimate
latency: 500ns # estimate
hop_latency: 110ns # estimate
overhead: 200ns # estimate
gap: 10ns # estimate
eager_limit: 64000 # estimate
protocol: write
