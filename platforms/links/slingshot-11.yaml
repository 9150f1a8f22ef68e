version: 1
description: HPE Slingshot 11
source: The rate is nominal; every other figure is an estimate.
family: slingshot
bandwidth: 200Gb/s
mtu: 2048 # estimate
packet_overhead: 62 # estimate
latency: 1.1us # estimate
hop_latency: 350ns # estimate
overhead: 200ns # estimate
gap: 10ns # estimate
eager_limit: 16KiB # estimate
protocol: read
async_progress: true # the NIC matches messages itself
