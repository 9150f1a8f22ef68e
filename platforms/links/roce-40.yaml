version: 1
description: RoCEv2 on 40 Gb/s Ethernet
source: As roce-100, at the nominal rate. The latencies are estimates.
preset: roce-100
bandwidth: 40Gb/s
latency: 1.2us # estimate
hop_latency: 400ns # estimate
