version: 1
name: broadwell-edr
description: Twenty CPU nodes with a disk each, on InfiniBand EDR; a rank is a whole node
nodes:
  count: 20
  device: broadwell-28
  disk: 150MB/s # estimate
network:
  link: edr
library: openmpi-4.0
