version: 1
description: 25 Gb/s Ethernet, with TCP
source: As eth-100, at the nominal rate. The latencies are estimates.
preset: eth-100
bandwidth: 25Gb/s
latency: 1.2us # estimate
hop_latency: 450ns # estimate
