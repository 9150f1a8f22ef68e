version: 1
description: RoCEv2 on 10 Gb/s Ethernet
source: As roce-100, at the nominal rate. The latencies are estimates.
preset: roce-100
bandwidth: 10Gb/s
latency: 1.5us # estimate
hop_latency: 500ns # estimate
