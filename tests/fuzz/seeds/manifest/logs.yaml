version: 1
platform: edr-64
library: openmpi-4.1
logs:
  - {file: 'latency*.txt', use: fit, nodes: 2, ranks: 2, sizes: 1..1MiB}
  - latency.txt
