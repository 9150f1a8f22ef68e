version: 1
description: 1 Gb/s Ethernet, with TCP
source: As eth-100, at the nominal rate. The latencies are estimates.
preset: eth-100
bandwidth: 1Gb/s
latency: 1.5us # estimate
hop_latency: 500ns # estimate
