version: 1
name: alaska-ib
description: Two nodes of AlaSKA over InfiniBand, with measured curves for the link model primitives
source: >-
  The curves are fitted to OSU 5.6.2 under Open MPI 4.0.3, from stackhpc/hpc-tests (Apache-2.0), commit f735aa2f.
  The links are presets.
nodes: {count: 2, ranks_per_node: 32, internal: shm, device: cpu}
network: {link: edr}
library: openmpi-4.0
primitives:
- collective: pingpong
  nodes: 2
  ranks: 2
  library: mpi
  up_to: 4194304
  lines:
  - {from: 0, time: 1.0142us, per_byte: 1.7577ns}
  - {from: 256, time: 1.6377us, per_byte: 0.35459ns}
  - {from: 16384, time: 4.5583us, per_byte: 0.10006ns}
  - {from: 262144, time: 4.212us, per_byte: 0.083165ns}
- collective: allreduce
  nodes: 2
  ranks: 64
  library: mpi
  up_to: 1048576
  lines:
  - {from: 4, time: 5.2452us, per_byte: 40.91ns}
  - {from: 64, time: 8.1427us, per_byte: 6.7032ns}
  - {from: 16384, time: 126.43us, per_byte: 1.9435ns}
  - {from: 92682, time: 114.91us, per_byte: 1.7664ns}
  - {from: 185364, time: 126.43us, per_byte: 1.9435ns}
  - {from: 741456, time: 217.92us, per_byte: 3.35ns}
