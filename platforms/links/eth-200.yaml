version: 1
description: 200 Gb/s Ethernet, with TCP
source: As eth-100, at the nominal rate. The latencies are estimates.
preset: eth-100
bandwidth: 200Gb/s
latency: 1us # estimate
hop_latency: 400ns # estimate
