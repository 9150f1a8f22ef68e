version: 1
description: RoCEv2 on 200 Gb/s Ethernet
source: As roce-100, at the nominal rate. The latencies are estimates.
preset: roce-100
bandwidth: 200Gb/s
latency: 1us # estimate
hop_latency: 400ns # estimate
