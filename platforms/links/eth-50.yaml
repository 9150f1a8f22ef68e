version: 1
description: 50 Gb/s Ethernet, with TCP
source: As eth-100, at the nominal rate. The latencies are estimates.
preset: eth-100
bandwidth: 50Gb/s
latency: 1.1us # estimate
hop_latency: 400ns # estimate
