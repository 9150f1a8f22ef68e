version: 1
description: RoCEv2 on 800 Gb/s Ethernet
source: As roce-100, at the nominal rate. The latencies are estimates.
preset: roce-100
bandwidth: 800Gb/s
latency: 1us # estimate
hop_latency: 500ns # estimate
