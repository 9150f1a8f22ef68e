version: 1
description: TCP over IPv4 through the kernel's sockets
source: >-
  Headers: IPv4 20 bytes, TCP 20 and its timestamp option 12. The costs are estimates for one
  connection served by one core, with segmentation offload.
headers: 52
latency: 8us # estimate: interrupts and wake-ups at both ends
overhead: 2us # estimate: a system call
overhead_per_byte: 0.3ns # estimate: copying and checksums, which hold a core to 27 Gb/s
