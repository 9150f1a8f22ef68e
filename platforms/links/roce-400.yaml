version: 1
description: RoCEv2 on 400 Gb/s Ethernet
source: As roce-100, at the nominal rate. The latencies are estimates.
preset: roce-100
bandwidth: 400Gb/s
latency: 1us # estimate
hop_latency: 500ns # estimate
